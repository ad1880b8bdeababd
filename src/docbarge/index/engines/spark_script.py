"""The script that spark-submit runs.

Any Python version can parse it, so one that is too old gives a clear message instead of a syntax error.
"""

from docbarge.index.engines.spark_job import main

if __name__ == "__main__":
    main()
