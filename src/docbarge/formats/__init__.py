"""Turns the bytes of a document into a `Reading`. Nothing here depends on paths, workers or servers."""
