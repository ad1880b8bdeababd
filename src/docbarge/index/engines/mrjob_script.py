"""The script that Hadoop runs on a node.

Any Python version can parse it, so one that is too old gives a clear message instead of a syntax error.
"""

from docbarge.index.engines.mrjob_job import IndexJob

if __name__ == "__main__":
    IndexJob.run()
