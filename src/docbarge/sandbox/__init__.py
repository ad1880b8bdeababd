"""A private Elasticsearch node on this machine."""
