"""Extraction on Spark's executors."""
