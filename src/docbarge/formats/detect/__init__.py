"""Telling a file's type by its content, and where that does not tell, by its name."""
