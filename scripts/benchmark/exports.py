"""`export` of a list of names to CSV, and of every document to JSON lines, against a bare scan."""

import random
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from scripts.benchmark.engines import made_up_texts
from scripts.benchmark.measure import DOCBARGE, Measure, measure, own_sandbox, race
from scripts.benchmark.page import write_small

_NAMES = 1000
_COMMON = 2000  # this many of the most frequent words are not taken for names


def run(documents: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        write_small(records := scratch / "small.tsv", documents)
        measure([*DOCBARGE, "index", records, "--index", "small"])
        (names := scratch / "names.txt").write_text("\n".join(_names()))

        def export(name: str, *options: str | Path) -> Measure:
            (scratch / name).unlink(missing_ok=True)
            return measure([*DOCBARGE, "export", "--index", "small", *options, scratch / name])

        contenders: dict[str, Callable[[], Measure]] = {
            "a bare scan of every document": partial(_scan, server),
            "every document to JSON lines": partial(export, "all.jsonl", "--jsonl"),
            f"{_NAMES:,} names to CSV": partial(export, "hits.csv", "--queries", names, "--csv"),
        }
        race(contenders, rounds)
        print(f"The CSV file has {len((scratch / 'hits.csv').read_bytes().splitlines()) - 1:,} rows.")


def _names() -> list[str]:
    """Half are one rare word, like a surname. The others are a phrase of two words that start with one."""
    words = " ".join(made_up_texts(2000)).split()
    common = {word for word, _ in Counter(words).most_common(_COMMON)}
    places = [place for place, word in enumerate(words[:-1]) if word not in common and len(word) > 4]
    chosen = random.Random(1).sample(places, 2 * _NAMES)
    forms = (
        f'"{words[at]} {words[at + 1]}"' if number % 2 else words[at] for number, at in enumerate(chosen)
    )
    return list(dict.fromkeys(forms))[:_NAMES]


def _scan(server: Server) -> Measure:
    began = time.monotonic()
    for _ in IndexReader(server, "small").scan({"size": 1000}):
        pass
    return Measure(time.monotonic() - began)
