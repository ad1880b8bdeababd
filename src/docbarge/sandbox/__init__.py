"""A private Elasticsearch cluster, HDFS and YARN on this machine."""
