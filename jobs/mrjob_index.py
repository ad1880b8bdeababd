#!/usr/bin/env python3
"""Index records with Hadoop streaming, without docbarge's driver.

python jobs/mrjob_index.py -r hadoop hdfs:///records --index docs
"""

from docbarge.index.engines.mrjob_job import IndexJob

if __name__ == "__main__":
    IndexJob.run()
