"""Loads records into an Elasticsearch index as documents."""
