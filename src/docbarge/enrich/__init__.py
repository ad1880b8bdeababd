"""Enrichers: steps that add to what a reader found, such as OCR or the language of a text."""
