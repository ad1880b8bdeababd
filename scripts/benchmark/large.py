"""The memory for a large PST, RAR and log, and many searches of long texts at once on a small node."""

import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from docbarge.api import search
from docbarge.formats.mail.mapi import Tag
from docbarge.sandbox.elasticsearch.configure import HEAP_VARIABLE
from scripts.benchmark.measure import DOCBARGE, measure, own_sandbox
from tests.formats.archives.making import rar5_pieces
from tests.formats.mail.pst_file import Item, PstWriter

_CLIENTS, _LOGS, _LOG_BYTES = 20, 5, 30 << 20
_QUERIES = ["request", "served lastword", '"request served"', "harb*", "worker -absent"]


def run(megabytes: int, heap: str, rounds: int) -> None:
    os.environ[HEAP_VARIABLE] = heap
    with own_sandbox() as (server, scratch):
        print("| File | Size | Time | Memory: largest, together |\n|---|---|---|---|")
        for name, write, size in (
            ("a.pst", _pst, megabytes),
            ("a.rar", _rar, megabytes),
            ("a.log", _log, 300),
        ):
            (archive := scratch / name).mkdir()
            write(file := archive / name, size << 20)
            one = measure([*DOCBARGE, "ingest", archive, "--index", name, "--max-unread", "0"])
            memory = f"{one.largest:.0f} MB, {one.together:.0f} MB"
            print(f"| {name} | {file.stat().st_size >> 20} MB | {one.seconds:.0f} s | {memory} |", flush=True)
            file.unlink()
        assert search(server, "lastword", index="a.log").total == 1

        (archive := scratch / "logs").mkdir()
        for number in range(_LOGS):
            _log(archive / f"{number}.log", _LOG_BYTES + number)
        measure([*DOCBARGE, "ingest", archive, "--index", "logs"])

        def ask(number: int) -> float:
            began, found = time.monotonic(), search(server, _QUERIES[number % len(_QUERIES)], index="logs")
            assert [bool(hit.highlights) for hit in found.hits] == [True] * _LOGS
            return time.monotonic() - began

        with ThreadPoolExecutor(_CLIENTS) as clients:
            seconds = list(clients.map(ask, range(_CLIENTS * rounds)))
        times = f"median {median(seconds):.1f} s, at most {max(seconds):.1f} s"
        print(f"{len(seconds)} searches, all answered: {times}")


def _lines(draw: random.Random, count: int) -> str:
    return "".join(
        f"12:{draw.randrange(60)} worker {draw.randrange(10**6)} request served at the harbour’s gate\n"
        for _ in range(count)
    )


def _files(size: int) -> Iterator[tuple[str, bytes]]:
    """Yields texts of 2 kB and other files of up to 200 kB, one of each in turn."""
    draw = random.Random(1)
    while size > 0:
        for suffix, content in (
            ("txt", _lines(draw, 35).encode()),
            ("bin", b"\0\1" + draw.randbytes(draw.randrange(200_000))),
        ):
            yield f"{size}.{suffix}", content
            size -= len(content)


def _pst(path: Path, size: int) -> None:
    with path.open("wb") as file:
        writer, files = PstWriter(file), _files(size)
        for number, ((subject, body), (name, content)) in enumerate(zip(files, files, strict=True)):
            attachment = {Tag.FILE_NAME: name, Tag.ATTACHED: content}
            writer.add(
                f"Inbox/{number % 4}",
                Item({Tag.SUBJECT: subject, Tag.BODY: body.decode()}, (), (attachment,)),
            )
        writer.close()


def _rar(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.writelines(rar5_pieces(_files(size)))


def _log(path: Path, size: int) -> None:
    draw = random.Random(size)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            file.write(_lines(draw, 1000))
        file.write("lastword")
