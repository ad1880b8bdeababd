"""A private Elasticsearch node, HDFS and YARN on this machine."""
