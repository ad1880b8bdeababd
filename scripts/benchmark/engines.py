"""The three engines against one request for each document, on records of 2 kB; then `compare`."""

import os
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from string import ascii_lowercase

from docbarge.elastic.indices import ensure_index
from docbarge.elastic.schema import IndexLayout
from docbarge.sandbox import cluster
from docbarge.storage.places import open_store
from scripts.benchmark.measure import DOCBARGE, Measure, drop_index, fresh_index, measure, own_sandbox, race

# One request at a time is so slow that its rate is taken from a sample.
_SAMPLE = 10_000
_PLACE = "hdfs:///benchmark.tsv"


def made_up_texts(count: int) -> Iterator[str]:
    """Made-up words, as unevenly frequent as real ones."""
    chance = random.Random(1)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(2, 10))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return (" ".join(chance.choices(words, cum_weights=weights, k=340))[:2000] for _ in range(count))


def write_records(file: Path, count: int) -> None:
    with file.open("w") as records:
        for number, text in enumerate(made_up_texts(count)):
            records.write(f"/archive/{number // 1000}\t{number}.pdf\t{text}\n")


def run(records: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        os.environ.update(cluster.hadoop_environment(cluster.start_hadoop()))
        file, sample, sampled = scratch / "records.tsv", scratch / "sample.tsv", min(records, _SAMPLE)
        write_records(file, records)
        with file.open("rb") as lines:
            sample.write_bytes(b"".join(islice(lines, sampled)))
            open_store(_PLACE).write("", lines)

        def one_by_one() -> Measure:
            with fresh_index(server, sampled) as index:
                ensure_index(server, index, IndexLayout(), 0)
                took = measure(
                    [sys.executable, "-P", Path(__file__).with_name("one_by_one.py"), sample, index]
                )
                return replace(took, seconds=took.seconds * records / sampled)

        latest: dict[str, str] = {}

        def load(runner: str, place: str | Path) -> Measure:
            with fresh_index(server, records, keep=True) as index:
                took = measure([*DOCBARGE, "index", place, "-r", runner, "--index", index])
            if runner in latest:
                drop_index(server, latest[runner])
            latest[runner] = index
            return took

        one_by_one()  # warms the node
        contenders: dict[str, Callable[[], Measure]] = {
            "one request each": one_by_one,
            "-r local": partial(load, "local", file),
            "-r hadoop": partial(load, "hadoop", _PLACE),
            "-r spark": partial(load, "spark", _PLACE),
            "compare": lambda: measure([*DOCBARGE, "compare", latest["hadoop"], latest["spark"]]),
        }
        race(contenders, rounds)
