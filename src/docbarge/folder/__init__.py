"""The record folder: its parts and side files, and how they are read and written."""
