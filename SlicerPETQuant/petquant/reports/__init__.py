"""A result as text, JSON, CSV or HTML."""
