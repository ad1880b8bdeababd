"""The old way to load records: one request for each document, over one kept connection.

one_by_one.py RECORDS INDEX
"""

import sys
from pathlib import Path

from docbarge.model.documents import to_documents
from docbarge.pipeline.connect import connect

if __name__ == "__main__":
    server, index = connect(), sys.argv[2]
    with Path(sys.argv[1]).open("rb") as lines:
        for line in lines:
            (document,) = to_documents(line.rstrip(b"\n"))
            server.request("PUT", f"/{index}/_doc/{document.id}", document.source)
    server.request("POST", f"/{index}/_refresh")
