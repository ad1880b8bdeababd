"""Detects a file's type from its content or, if the content is inconclusive, from its name."""
