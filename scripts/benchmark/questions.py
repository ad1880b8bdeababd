"""nDCG@10 of `ask` on judged sets of questions, beside plain BM25 and the model alone."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import mean, stdev

from docbarge.api import Server, Settings, ask, ingest
from docbarge.embedding.models import encoder_of
from docbarge.search.scope import open_scope
from scripts.benchmark.measure import own_sandbox

Ranking = Callable[[str], Iterable[str]]  # from a question to paths


def write_documents(judged: Path, archive: Path) -> None:
    archive.mkdir()
    for document in map(json.loads, (judged / "docs.jsonl").read_text("utf-8").splitlines()):
        text = f"{document['title']}\n{document['text']}"
        (archive / f"{document['id']}.txt").write_text(text.strip(), "utf-8")


def gains(judged: Path, ranking: Ranking, most: int) -> list[float]:
    """Returns the nDCG@10 of up to `most` questions, taken evenly from the set."""
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    with (judged / "qrels.tsv").open(encoding="utf-8") as table:
        for question, document, grade in list(csv.reader(table, delimiter="\t"))[1:]:
            grades[question][document] = int(grade)

    def gain(found: Iterable[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in zip(range(10), found, strict=False))

    questions = list(map(json.loads, (judged / "queries.jsonl").read_text("utf-8").splitlines()))
    scores = []
    for one in questions[:: math.ceil(len(questions) / most)]:
        wanted, found = grades[one["id"]], dict.fromkeys(Path(path).stem for path in ranking(one["text"]))
        scores.append(gain(wanted.get(name, 0) for name in found) / gain(sorted(wanted.values())[::-1]))
    return scores


def by_bm25(server: Server, index: str, question: str) -> list[str]:
    return _paths(server, index, {"match": {"text": question}})


def by_model(server: Server, index: str, question: str) -> list[str]:
    scope = open_scope(server, index)
    (model,) = scope.models.values()
    vector = encoder_of(model).of_question(question).tolist()
    return _paths(server, index, scope.index_reader.nearest_clause(model, vector, 200, {"match_all": {}}))


def by_ask(server: Server, index: str, question: str) -> list[str]:
    return [passage.path for passage in ask(server, question, index=index, size=20).passages]


def _paths(server: Server, index: str, query: object) -> list[str]:
    reply = server.request("POST", f"/{index}/_search", {"query": query, "_source": ["path"]})
    return [hit["_source"]["path"] for hit in reply["hits"]["hits"]]


def run(sets: Path, model: str | None, most: int, rounds: int) -> None:
    print("| Set | BM25 | `ask` | Against BM25 | The model | `ask` with it | Against the better of the two |")
    print("|---|---|---|---|---|---|---|")
    with own_sandbox() as (server, scratch):
        for judged in sorted(sets.iterdir()):
            write_documents(judged, archive := scratch / (index := judged.name))
            ingest(archive, index)
            bm25, words = (gains(judged, partial(one, server, index), most) for one in (by_bm25, by_ask))
            ingest(archive, index, settings=Settings(enrich="meaning", model=model))
            alone, fused = (gains(judged, partial(one, server, index), most) for one in (by_model, by_ask))
            print(
                f"| {index} | {mean(bm25):.3f} | {mean(words):.3f} | {_difference(words, bm25)} "
                f"| {mean(alone):.3f} | {mean(fused):.3f} "
                f"| {_difference(fused, max(bm25, alone, key=mean))} |",
                flush=True,
            )


def _difference(scores: list[float], others: list[float]) -> str:
    """With its 95% interval."""
    each = [one - other for one, other in zip(scores, others, strict=True)]
    return f"{mean(each):+.3f} ± {1.96 * stdev(each) / math.sqrt(len(each)):.3f}"
