"""Extraction: reading an archive's files into records."""
