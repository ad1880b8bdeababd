"""Running contenders side by side, so that a busy machine slows all of them alike."""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from docbarge.elastic.indices import read_indices
from docbarge.elastic.reader import IS_FURTHER_SECTION
from docbarge.elastic.server import Server
from docbarge.pipeline.connect import connect
from docbarge.sandbox import cluster
from tests import servers

DOCBARGE = [sys.executable, "-m", "docbarge"]

_nodes: list[psutil.Process] = []


@dataclass(frozen=True)
class Measure:
    seconds: float
    cpu: float = 0  # seconds, of the command and all that it started
    node_cpu: float = 0
    largest: float = 0  # megabytes of its largest process
    together: float = 0  # of all its processes at once


def measure(command: Sequence[str | Path], allowed: Sequence[int] = (0,)) -> Measure:
    with tempfile.TemporaryFile() as output:
        cpu, node_cpu, began = _children_cpu(), _node_cpu(), time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        ended, weights = threading.Event(), [(0, 0)]
        threading.Thread(target=_weigh, args=[process.pid, ended, weights], daemon=True).start()
        process.wait()
        seconds = time.monotonic() - began
        ended.set()
        if process.returncode not in allowed:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode(errors='replace')[-3000:]}")
    largest, together = (max(column) / 1e6 for column in zip(*weights, strict=True))
    return Measure(seconds, _children_cpu() - cpu, _node_cpu() - node_cpu, largest, together)


def _weigh(pid: int, ended: threading.Event, weights: list[tuple[int, int]]) -> None:
    while not ended.wait(0.25):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            sizes = [member.memory_info().rss for member in (process, *process.children(recursive=True))]
            weights.append((max(sizes), sum(sizes)))


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _node_cpu() -> float:
    return sum(sum(node.cpu_times()[:2]) for node in _nodes)


def in_turns(contenders: Mapping[str, Callable[[], Measure]], rounds: int) -> dict[str, list[Measure]]:
    results: dict[str, list[Measure]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            results[name].append(contenders[name]())
    return results


def race(contenders: Mapping[str, Callable[[], Measure]], rounds: int) -> dict[str, list[Measure]]:
    """Prints each contender's figures, and the ratio of its time to the first one's in the same round."""

    def telling(name: str) -> Measure:
        print(f"{name}: {(took := contenders[name]())}", file=sys.stderr)
        return took

    results = in_turns({name: partial(telling, name) for name in contenders}, rounds)
    first = next(iter(results))
    print(f"| | Time | Against {first}: median (range) | CPU: own, the node's | Memory: largest, together |")
    print("|---|---|---|---|---|")
    for name, runs in results.items():
        ratios = [run.seconds / base.seconds for run, base in zip(runs, results[first], strict=True)]
        seconds, cpu, node_cpu, largest, together = zip(*map(astuple, runs), strict=True)
        print(
            f"| {name} | {median(seconds):.2f} s "
            f"| {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {median(cpu):.1f} s, {median(node_cpu):.1f} s "
            f"| {max(largest):.0f} MB, {max(together):.0f} MB |",
            flush=True,
        )
    return results


@contextmanager
def own_sandbox(product: str | None = None) -> Iterator[tuple[Server, Path]]:
    """A node and a scratch folder that only the benchmark uses. Commands find it through the environment.

    With `product`, the node is of one of the other kinds that the tests use.
    """
    with tempfile.TemporaryDirectory(prefix="docbarge-benchmark-") as scratch, ExitStack() as other:
        for name in [name for name in os.environ if name.startswith("DOCBARGE_ES_")]:
            del os.environ[name]
        os.environ["DOCBARGE_HOME"] = f"{scratch}/home"
        try:
            named = other.enter_context(servers.started(product)) if product else None
            os.environ.update(named or cluster.environment(cluster.start()))
            server = connect()
            about = server.request("GET", "/_nodes/process")["nodes"].values()
            _nodes[:] = [psutil.Process(node["process"]["id"]) for node in about]
            yield server, Path(scratch)
        finally:
            _nodes.clear()
            cluster.stop(purge=True)


@contextmanager
def fresh_index(server: Server, documents: int, *, keep: bool = False) -> Iterator[str]:
    """A name to load into. Afterwards, checks that everything arrived, and deletes the index."""
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    yield name
    files = {"query": {"bool": {"must_not": [{"exists": {"field": "container"}}, IS_FURTHER_SECTION]}}}
    if (found := server.request("POST", f"/{name}/_count", files)["count"]) != documents:
        sys.exit(f"{name} holds {found} documents, not {documents}")
    if not keep:
        drop_index(server, name)


def drop_index(server: Server, name: str) -> None:
    for index in read_indices(server, name):
        server.request("DELETE", f"/{index.name}")
