"""Talking to Elasticsearch: the connection, the schema and bulk requests."""
