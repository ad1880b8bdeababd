"""How often `ask` finds the page that answers a question about a long PDF, and how quickly."""

import csv
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median, quantiles

from docbarge.api import Server, Settings, ask, ingest
from scripts.benchmark.measure import own_sandbox

# A language model wrote these from pages of the PDF corpus that were drawn at random. The ranking was
# developed with the set `tuning`, and never with the set `test`.
QUESTIONS = Path(__file__).with_name("pdf_questions.tsv")


def labelled(name: str) -> list[dict[str, str]]:
    with QUESTIONS.open(encoding="utf-8") as table:
        return [row for row in csv.DictReader(table, delimiter="\t") if row["set"] == name]


def rank_of_answer(server: Server, index: str, row: dict[str, str]) -> int:
    """Counts from 1, and gives 11 for any page after the tenth."""
    passages = ask(server, row["question"], index=index, size=10).passages
    places = [(Path(passage.path).name, str(passage.page)) for passage in passages]
    return next((rank for rank, one in enumerate(places, 1) if one == (row["file"], row["page"])), 11)


def timed(server: Server, index: str, questions: Sequence[str], rounds: int) -> str:
    def milliseconds(question: str) -> float:
        began = time.perf_counter()
        ask(server, question, index=index)
        return (time.perf_counter() - began) * 1000

    times = [milliseconds(question) for _ in range(rounds) for question in questions]
    return f"median {median(times):.0f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} ms"


def run(archive: Path, model: str | None, rounds: int) -> None:
    with own_sandbox() as (server, _):
        for how, enrich in {"By words": None, "With meaning": "meaning"}.items():
            ingest(archive, "answers", settings=Settings(ocr="never", enrich=enrich, model=enrich and model))
            for name in ("tuning", "test"):
                ranks = [rank_of_answer(server, "answers", row) for row in labelled(name)]
                counts = ", ".join(f"{sum(rank <= top for rank in ranks)} in {top}" for top in (1, 3, 10))
                print(f"{how}, of {len(ranks)} {name} questions: {counts}")
            questions = [row["question"] for row in labelled("tuning") + labelled("test")]
            print(f"{how}: {timed(server, 'answers', questions, rounds)}", flush=True)
