"""Access to Elasticsearch: the connection, the schema, index management, reading and bulk requests."""
