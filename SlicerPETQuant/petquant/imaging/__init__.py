"""Volumes and masks with geometry and units, and the measures taken on them."""
