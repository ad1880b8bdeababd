"""The file systems that records are stored on: the local disk and HDFS."""
