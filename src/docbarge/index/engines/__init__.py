"""The engines that send records: this process, Hadoop streaming through mrjob, and Spark."""
