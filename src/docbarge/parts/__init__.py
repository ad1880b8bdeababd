"""The record folder."""
