"""`ingest` of a mailbox that has gained one message, against its first load."""

import itertools
import random
import shutil
import sys
from collections.abc import Iterator
from email.message import EmailMessage
from pathlib import Path

from scripts.benchmark.engines import made_up_texts
from scripts.benchmark.measure import DOCBARGE, Measure, drop_index, measure, own_sandbox, race

_KINDS = 200  # of message. Each is used many times, with another number in its headers, text and attachment


def messages() -> Iterator[bytes]:
    """Yields 2 to 6 kB as text and as HTML. A fifth have a report, and a tenth a binary file."""
    texts, chance, kinds = list(made_up_texts(2000)), random.Random(1), []
    for kind in range(_KINDS):
        message, paragraphs = EmailMessage(), ["Notice NUMBER", *chance.sample(texts, 1 + kind % 3)]
        message["From"], message["To"] = f"clerk{kind}@example.org", "pilots@example.org"
        message["Subject"], message["Message-ID"] = "Notice NUMBER", "<NUMBER@example.org>"
        message["Date"] = "Mon, 04 Mar 2019 12:00:00 +0000"
        message.set_content("\n\n".join(paragraphs))
        message.add_alternative("".join(f"<p>{one}</p>\n" for one in paragraphs), subtype="html")
        if kind % 5 == 0:
            report = "\n".join(["Report NUMBER", *chance.sample(texts, 10)])
            message.add_attachment(report, filename="report.txt")
        if kind % 10 == 3:
            message.add_attachment(
                chance.randbytes(100_000), "application", "octet-stream", filename="quay.dat"
            )
        kinds.append(b"From clerk@example.org Mon Mar  4 12:00:00 2019\n%b\n" % bytes(message))
    return (kinds[number % _KINDS].replace(b"NUMBER", b"%d" % number) for number in itertools.count())


def write_mailbox(file: Path, megabytes: int) -> Iterator[bytes]:
    """Returns the messages that come after those that it has written."""
    coming = messages()
    with file.open("wb") as mailbox:
        while mailbox.tell() < megabytes * 1e6:
            mailbox.write(next(coming))
    return coming


def run(megabytes: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        (archive := scratch / "mail").mkdir()
        coming = write_mailbox(archive / "inbox.mbox", megabytes)

        def ingest(name: str) -> tuple[Measure, int]:
            took = measure([*DOCBARGE, "ingest", archive, "--index", name, "--records", scratch / name])
            return took, server.request("GET", f"/{name}/_count")["count"]

        def first_load() -> Measure:
            took, _ = ingest("first")
            drop_index(server, "first")
            shutil.rmtree(scratch / "first")
            return took

        def one_more() -> Measure:
            with (archive / "inbox.mbox").open("ab") as mailbox:
                mailbox.write(next(coming))
            before = server.request("GET", "/nightly/_count")["count"]
            took, after = ingest("nightly")
            return took if after > before else sys.exit("the new message is not in the index")

        print(f"{ingest('nightly')[1]:,} documents", flush=True)
        race({"the first load": first_load, "one new message": one_more}, rounds)
