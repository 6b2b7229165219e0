"""All SQL and media files."""
