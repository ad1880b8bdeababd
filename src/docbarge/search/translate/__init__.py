"""Turning a request into the server's query language, and the lookups that this takes."""
