"""Faults of Elasticsearch. A run must ride each of them out."""

import os
import signal
from collections.abc import Mapping

from docbarge.elastic.faults import ServerError
from docbarge.pipeline.connect import connect
from docbarge.sandbox import cluster
from scripts.faults.findings import Finding
from scripts.faults.load import Load
from scripts.faults.run import complete, started

TINY_WRITE_QUEUE = {"thread_pool.write.size": "1", "thread_pool.write.queue_size": "1"}

# A bulk takes one place in the write queue for each shard, so most of it is turned away.
_STORM_SHARDS = 24
_LEAST_REJECTIONS = 20


def restart(load: Load, settings: Mapping[str, str]) -> Finding:
    """The node comes back with `settings`."""
    finding = Finding("server restart")
    load.fresh()
    with started(load.command) as run:
        run.wait_until(lambda: _indexed(load), pause=0.05)
        with run.paused():
            finding.times = int(_note_progress(finding, load))
            cluster.stop()
        cluster.start(settings=settings)
        load.check_remains(finding, run.end(), 0)
    load.check_next_run(finding)
    return finding


def storm(load: Load) -> Finding:
    """The node must run with TINY_WRITE_QUEUE."""
    finding = Finding("storm of 429s")
    load.fresh()
    before = _rejections(load)
    ending = complete([*load.command, "--shards", str(_STORM_SHARDS)])
    rejections = _rejections(load) - before
    finding.times = int(rejections >= _LEAST_REJECTIONS)
    finding.notes.append(f"the node's write queue turned away {rejections} parts of bulks.")
    load.check_remains(finding, ending, 0)
    load.check_next_run(finding)
    # Its shards would only slow the next start.
    load.bench.server.request("DELETE", f"/{load.index}-000001")
    return finding


def kill_one_of_three(load: Load) -> Finding:
    """The node stays dead through the next run and the checks."""
    finding = Finding("master node of three killed")
    load.fresh()
    node = cluster.start(nodes=3, heap="512m")
    os.environ.update(cluster.environment(node))
    server = load.bench.server = connect()
    with started([*load.command, "--shards", "3"]) as run:
        run.wait_until(lambda: _indexed(load), pause=0.05)
        with run.paused():
            # With no replica yet, a shard is lost with its node, whatever the client does.
            server.request("GET", f"/_cluster/health/{load.index}?wait_for_status=green&timeout=60s")
            finding.times = int(_note_progress(finding, load))
            master = server.request("GET", "/_cat/master?format=json")[0]["node"]
            os.kill(next(member.pid for member in node.members if member.name == master), signal.SIGKILL)
        load.check_remains(finding, run.end(), 0)
    load.check_next_run(finding)
    return finding


def _note_progress(finding: Finding, load: Load) -> bool:
    """Whether the run is in the middle of indexing."""
    indexed, files = _indexed(load), len(load.archive.files)
    finding.notes.append(f"it struck when {indexed:,} of {files:,} documents were indexed.")
    return 0 < indexed < files


def _indexed(load: Load) -> int:
    try:
        stats = load.bench.server.request("GET", f"/{load.index}/_stats/indexing")
    except ServerError as error:
        if error.fault.kind != "index_not_found_exception":
            raise
        return 0
    return int(stats["_all"]["primaries"].get("indexing", {}).get("index_total", 0))


def _rejections(load: Load) -> int:
    pools = load.bench.server.request("GET", "/_cat/thread_pool/write?format=json")
    return sum(int(pool["rejected"]) for pool in pools)
