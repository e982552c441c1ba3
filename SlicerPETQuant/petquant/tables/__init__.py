"""The one reader for the CSV, TSV and xlsx tables that users bring."""
