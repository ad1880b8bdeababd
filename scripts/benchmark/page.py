"""The search page's answers, on a folder of PDFs and on many small documents, against a bare search."""

import json
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import urllib3

from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.model.records import LINE_VERSION, Record, make_id
from scripts.benchmark.engines import made_up_texts
from scripts.benchmark.measure import DOCBARGE, measure, own_sandbox

_QUERIES = 60  # a round
_TYPES = ("application/pdf", "text/html", "message/rfc822", "application/msword")


def run(archive: Path, documents: int, rounds: int) -> None:
    print("| | The page: median, 95th percentile | A bare search: the same |\n|---|---|---|")
    with own_sandbox() as (server, scratch):
        measure(
            [*DOCBARGE, "ingest", archive, "--index", "pdfs", "--ocr", "never", "--records", scratch / "pdfs"]
        )
        _race(server, "pdfs", sample_queries((scratch / "pdfs").glob("part-*"), rounds))
        write_small(small := scratch / "small.tsv", documents)
        measure([*DOCBARGE, "index", small, "--index", "small"])
        _race(server, "small", sample_queries([small], rounds))


def write_small(file: Path, count: int) -> None:
    with file.open("wb") as records:
        for number, text in enumerate(made_up_texts(count)):
            path, date = f"/archive/{number // 1000}/{number}", f"{1990 + number % 35}-06-01"
            meta = {"v": LINE_VERSION, "id": make_id(path.encode()), "status": "ok", "root": "/archive"}
            meta |= {
                "type": _TYPES[number % len(_TYPES)],
                "modified": date,
                "checksum": make_id(text.encode()) * 2,
            }
            records.write(Record(path, f"Note {number}", text, meta).encode() + b"\n")


def sample_queries(files: Iterable[Path], rounds: int) -> list[str]:
    """Words, pairs and phrases from running text, so common words and long documents come up most."""
    text = " ".join(line.split("\t")[2] for file in files for line in file.read_text().splitlines()[:5000])
    words, chance = re.findall(r"\b[a-z]{3,}\b", text), random.Random(1)
    places = (chance.randrange(len(words) - 9) for _ in range(_QUERIES * (rounds + 1) // 3))
    forms = ((words[n], f"{words[n + 1]} {words[n + 8]}", f'"{words[n + 3]} {words[n + 4]}"') for n in places)
    return [query for three in forms for query in three]


def _race(server: Server, index: str, queries: list[str]) -> None:
    command = [*DOCBARGE, "serve", "--index", index, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as serving:
        try:
            assert serving.stdout
            address = json.loads(serving.stdout.readline())["url"]

            def get(url: str) -> None:
                assert urllib3.request("GET", url, timeout=60).status == 200, url

            def bare(query: str) -> None:
                clause = {
                    "simple_query_string": {"query": query, "fields": ["text"], "default_operator": "and"}
                }
                marked = {
                    "_source": ["path", "title"],
                    "highlight": {"fields": {"text": {"number_of_fragments": 1}}},
                }
                IndexReader(server, index).search({"query": clause, **marked})

            pairs = [(_timed(get, f"{address}&{urlencode({'q': q})}"), _timed(bare, q)) for q in queries]
            ours, theirs = zip(*pairs[_QUERIES:], strict=True)  # the first round warms the node
            print(f"| Ten results from `{index}` | {_figures(ours)} | {_figures(theirs)} |", flush=True)
            words = [word for word in queries if word.isalpha()]
            for name, form in (("A prefix", "{:.4}*"), ("A fuzzy word", "{}~1")):
                times = [_timed(get, f"{address}&{urlencode({'q': form.format(word)})}") for word in words]
                print(f"| {name} in `{index}` | {_figures(times[_QUERIES // 3 :])} | |", flush=True)
            if index == "pdfs":
                (longest,) = IndexReader(server, index).search({"size": 1, "sort": [{"pages": "desc"}]})[
                    "hits"
                ]["hits"]
                view = address.replace("/?", f"/document/{longest['_id']}?q=the&")
                first, *steps = (_timed(get, f"{view}&match={1 + 20 * n}") for n in range(_QUERIES))
                pages = longest["_source"]["pages"]
                print(f"| A step in {pages:,} pages, opened in {first:.0f} ms | {_figures(steps)} | |")
        finally:
            serving.terminate()


def _timed(action: Callable[[str], None], argument: str) -> float:
    began = time.monotonic()
    action(argument)
    return (time.monotonic() - began) * 1000


def _figures(times: Iterable[float]) -> str:
    return f"{median(times := list(times)):.0f} ms, {quantiles(times, n=20)[-1]:.0f} ms"
