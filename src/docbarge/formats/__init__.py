"""Turning the bytes of a document into a reading. Nothing here knows a path, a worker or a server."""
