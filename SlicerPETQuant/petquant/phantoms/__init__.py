"""Simulated cases with a known truth, for the demo, sample data and self-tests."""
