"""HDFS, through WebHDFS."""
