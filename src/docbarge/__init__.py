"""Load a document archive into Elasticsearch, and prove that all of it arrived."""

__version__ = "0.1.0"
