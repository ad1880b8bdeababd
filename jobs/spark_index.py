#!/usr/bin/env python3
"""Index records with Spark and elasticsearch-hadoop, without docbarge's driver.

spark-submit --master yarn jobs/spark_index.py hdfs:///records --index docs
"""

from docbarge.index.engines.spark_job import main

if __name__ == "__main__":
    main()
