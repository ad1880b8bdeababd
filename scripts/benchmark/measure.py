"""Running contenders side by side, so that a busy machine slows all of them alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from docbarge.elastic.indices import read_indices
from docbarge.elastic.server import Server
from docbarge.pipeline.connect import connect
from docbarge.sandbox import cluster

DOCBARGE = [sys.executable, "-m", "docbarge"]


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float  # the largest Python process


def measure(command: Sequence[str | Path], allowed: Sequence[int] = (0,)) -> Measure:
    with tempfile.TemporaryFile() as output:
        began, peak = time.monotonic(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        family, listed = [], 0.0
        while process.poll() is None:
            with suppress(psutil.Error):
                if time.monotonic() - listed > max(0.5, (listed - began) / 10):
                    listed = time.monotonic()
                    family = [
                        p for p in [process, *process.children(recursive=True)] if "java" not in p.name()
                    ]
                peak = max([peak, *(member.memory_info().rss for member in family)])
            # Looking costs time too, so a long run is looked at less often.
            time.sleep(min(0.1, 0.005 + (time.monotonic() - began) / 50))
        seconds = time.monotonic() - began
        if process.returncode not in allowed:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode(errors='replace')[-3000:]}")
    return Measure(seconds, peak / 1e6)


def race(contenders: Mapping[str, Callable[[], Measure]], rounds: int) -> None:
    """Print each contender's times, and their ratio to the first contender's in the same round."""
    results: dict[str, list[Measure]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            results[name].append(contenders[name]())
            print(f"round {number + 1}: {name}: {results[name][-1].seconds:.2f} s", file=sys.stderr)
    first = next(iter(results))
    print(f"| | Median time | Against {first}: median (range) | Largest process |\n|---|---|---|---|")
    for name, runs in results.items():
        ratios = [run.seconds / base.seconds for run, base in zip(runs, results[first], strict=True)]
        print(
            f"| {name} | {statistics.median(run.seconds for run in runs):.2f} s "
            f"| {statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f}) "
            f"| {max(run.megabytes for run in runs):.0f} MB |"
        )


@contextmanager
def own_sandbox() -> Iterator[tuple[Server, Path]]:
    """A node and a scratch folder that only the benchmark uses. Commands find it through the environment."""
    with tempfile.TemporaryDirectory(prefix="docbarge-benchmark-") as scratch:
        for name in [name for name in os.environ if name.startswith("DOCBARGE_ES_")]:
            del os.environ[name]
        os.environ["DOCBARGE_HOME"] = f"{scratch}/home"
        try:
            os.environ.update(cluster.environment(cluster.start()))
            yield connect(), Path(scratch)
        finally:
            cluster.stop(purge=True)


@contextmanager
def fresh_index(server: Server, documents: int, *, keep: bool = False) -> Iterator[str]:
    """A name to load into. Afterwards, checks that everything arrived, and deletes the index."""
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    yield name
    if (found := server.request("GET", f"/{name}/_count")["count"]) != documents:
        sys.exit(f"{name} holds {found} documents, not {documents}")
    if not keep:
        drop_index(server, name)


def drop_index(server: Server, name: str) -> None:
    for index in read_indices(server, name):
        server.request("DELETE", f"/{index.name}")
