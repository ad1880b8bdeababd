"""What spark-submit runs. Any Python can parse it, so that one which is too old can say so."""

from docbarge.index.jobs.spark_job import main

if __name__ == "__main__":
    main()
