"""The sandbox's Elasticsearch."""
