"""The floor: bare PDFium on every core, feeding 5 MB bulks. No mends, no records, no checks.

It runs as a script with no docbarge in it: floor.py ARCHIVE INDEX
"""

import base64
import json
import os
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pool
from pathlib import Path

import pypdfium2


def action(path: Path) -> bytes:
    with pypdfium2.PdfDocument(path) as pdf:
        pages = []
        for page in pdf:
            pages.append(page.get_textpage().get_text_range())
            page.close()
    document = {"path": str(path), "title": path.name, "text": " ".join(pages)}
    return b'{"index":{}}\n%b\n' % json.dumps(document, ensure_ascii=False).encode(errors="replace")


def post(path: str, body: bytes | None = None) -> None:
    login = base64.b64encode(
        f"{os.environ['DOCBARGE_ES_USER']}:{os.environ['DOCBARGE_ES_PASSWORD']}".encode()
    )
    headers = {"Authorization": f"Basic {login.decode()}", "Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["DOCBARGE_ES_URL"] + path, body, headers, method="POST")
    with urllib.request.urlopen(request, timeout=120) as reply:
        reply.read()


def main(archive: Path, index: str) -> None:
    files = sorted(archive.rglob("*.pdf"), key=lambda path: -path.stat().st_size)
    with Pool() as pool, ThreadPoolExecutor(2) as senders:
        bulk, sent = bytearray(), []
        for lines in pool.imap_unordered(action, files):
            bulk += lines
            if len(bulk) >= 5 << 20:
                sent.append(senders.submit(post, f"/{index}/_bulk", bytes(bulk)))
                bulk.clear()
        if bulk:
            post(f"/{index}/_bulk", bytes(bulk))
        for request in sent:
            request.result()
    post(f"/{index}/_refresh")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
