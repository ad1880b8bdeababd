"""The file systems that records are stored on: the local disk, HDFS and S3."""
