"""The sandbox's HDFS and YARN."""
