"""Load a document archive into Elasticsearch, and prove that all of it arrived."""

import sys

__version__ = "0.3.0.dev0"

PYTHON_TOO_OLD = 86

# A job's tasks run on whatever Python a node has, so even Python 2 must be able to parse this file.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.stderr.write("docbarge needs Python 3.11 or later. For a job, name one with --python-bin.\n")
    sys.exit(PYTHON_TOO_OLD)
