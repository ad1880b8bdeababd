"""Zip, tar, 7z and compressed files."""
