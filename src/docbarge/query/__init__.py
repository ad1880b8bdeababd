"""The query language: a text becomes a tree. Nothing here needs a server."""
