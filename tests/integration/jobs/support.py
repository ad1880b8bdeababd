"""What the tests of the cluster engines share."""

import base64
import gzip
import itertools
import json
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import urllib3

from docbarge.storage.places import open_store
from tests.gateway import ELASTIC
from tests.integration.webhdfs import login
from tests.making import record_line

# Stands in the text of every document, and so must stand in no log.
TEXT = "quokkaword"
REJECTED = {"status": 429, "error": {"type": "es_rejected_execution_exception", "reason": "queue is full"}}
LARGE_LINES = 3000
REFUSED = 7


def write_hard_records(place):
    """One large clean file, and the forms and faults that people bring."""
    large = (record_line(f"/large/{n}", f"{TEXT} {n} " + "harbour barge " * 150) for n in range(LARGE_LINES))
    odd = [
        b"\xef\xbb\xbf" + record_line("/bom", TEXT).replace(b"\n", b"\r\n"),
        b"\r\n \n",
        record_line("/emoji", f"{TEXT} 😀 日本語 \u2028\x85\x0c\x00 \\t", author="half \ud800 a pair"),
        f"/lone-cr\ta.pdf\t{TEXT}\rafter\n".encode(),
        b"/no-text\ta.pdf\t\n",
        record_line("/twice", f"{TEXT} loser"),
        record_line("/meta", TEXT, created="spring", meta={"": "x", "a.b": "y" * 40_000, "a": {"b": 1}}),
        f"/too-few {TEXT}\tcolumns\n".encode(),
        f"/too\tmany\t{TEXT}\tco\tlumns\n".encode(),
        f"/bad\tjson\t{TEXT}\t{{\n".encode(),
        f"/latin\tone\t{TEXT} caf\xe9\n".encode("latin-1"),
        record_line("/newer", TEXT, v=2),
        record_line("/wrong-type", TEXT, size=TEXT),
        record_line("/too-large", author=f"{TEXT} " * 700_000),
        record_line("/sections", f"{TEXT} " * 100_000),
        record_line("/twice", f"{TEXT} winner").rstrip(),
    ]
    store = open_store(place)
    store.make_private()
    store.write_bytes("large.tsv", b"".join(large))
    store.write_bytes("odd.tsv", b"".join(odd))
    store.write_bytes("packed.gz", gzip.compress(record_line("/packed", TEXT)))
    store.write_bytes("a b,ü%+[1].tsv", record_line("/odd-name", TEXT))
    store.write_bytes("whole.tsv", f"\ufeff/whole\ta.pdf\t{TEXT}\rafter\r\n\n/whole2\ta.pdf\t".encode())
    return place


class Rough:
    """For a gateway: refuses large requests and rejects some bulks. `midway` is called once, in mid-run."""

    def __init__(self, midway=lambda: None):
        self._midway, self._bulks, self._lock = midway, itertools.count(), threading.Lock()

    def __call__(self, request):
        if not request.is_bulk:
            return None
        if len(request.body) > 7_000_000:
            return 413, {}, b""
        with self._lock:
            number = next(self._bulks)
        if number == 0:
            return 429, ELASTIC, json.dumps(REJECTED).encode()
        if number == 1:
            return request.answer_items(lambda action: b'7"}}' in action, REJECTED)
        if number == 2:
            reply = request.forward()
            self._midway()
            return reply
        return None


def job_processes(hadoop):
    """What this test has started, and what the sandbox's daemons have."""
    found = psutil.Process().children(recursive=True)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(Path(hadoop.logs).parents[1]) + "/"):
                found.append(process)
    return found


def command_lines(hadoop):
    lines = {}
    for process in job_processes(hadoop):
        with suppress(psutil.Error):
            lines[process] = " ".join(process.cmdline())
    return lines


def hdfs_files(store):
    for name, entry in store.listing().items():
        if entry.is_folder:
            yield from hdfs_files(store.below(name))
        elif not name.endswith((".jar", ".zip")):
            yield store.locate(name), store.read_bytes(name) or b""


def traces(hadoop, *folders):
    """Every log, stored configuration and file that a job leaves, except the records, by name."""
    for folder in (hadoop.logs, Path(os.environ["DOCBARGE_HOME"], "logs"), *folders):
        yield from ((str(file), file.read_bytes()) for file in Path(folder).rglob("*") if file.is_file())
    for top in ("/user", "/tmp"):
        yield from hdfs_files(open_store(f"hdfs://{top}"))
    yield (
        "YARN",
        urllib3.request(
            "GET", f"{hadoop.yarn_url}/ws/v1/cluster/apps", headers=login(hadoop), timeout=30
        ).data,
    )


def leaks(node, named):
    """The names of those traces that hold the password or a document's text."""
    login = base64.b64encode(f"{node.user}:{node.password}".encode())
    return [
        name
        for name, content in named
        if any(s in content for s in (node.password.encode(), login, TEXT.encode()))
    ]


def application(hadoop, application_id):
    return urllib3.request(
        "GET", f"{hadoop.yarn_url}/ws/v1/cluster/apps/{application_id}", headers=login(hadoop), timeout=30
    ).json()["app"]


def hdfs(*arguments, stdin=b""):
    subprocess.run(["hdfs", "dfs", *arguments], input=stdin, check=True, timeout=120)
