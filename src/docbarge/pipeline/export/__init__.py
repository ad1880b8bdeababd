"""`export`: writing every hit of some queries as CSV, as JSON lines, or as the original files."""
