"""Taking a message apart.

The email package rewrites attached messages, holds several copies of a body, and raises on odd headers.
"""
