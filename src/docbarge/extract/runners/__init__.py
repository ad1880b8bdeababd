"""Where files are read: in worker processes on this machine, or on Spark's executors."""
