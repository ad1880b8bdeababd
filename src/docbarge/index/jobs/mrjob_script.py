"""What Hadoop runs on a node. Any Python can parse it, so that one which is too old can say so."""

from docbarge.index.jobs.mrjob_job import IndexJob

if __name__ == "__main__":
    IndexJob.run()
