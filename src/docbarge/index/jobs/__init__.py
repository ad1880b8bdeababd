"""The engines that run as jobs: Hadoop streaming through mrjob, and Spark."""
