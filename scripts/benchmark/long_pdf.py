"""One PDF alone, with every core against one worker."""

import shutil
from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads, extraction
from scripts.benchmark.measure import own_sandbox, race


def run(file: Path, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        (archive := scratch / "archive").mkdir()
        shutil.copy(file, archive)
        ingest = partial(Loads(server, scratch).docbarge, archive)
        for _ in range(5):  # one document does little to warm a node
            ingest()
        for verb, once in (("extract", partial(extraction, archive, scratch)), ("ingest", ingest)):
            race(
                {f"{verb}, every core": once, f"{verb}, one worker": partial(once, "--workers", "1")}, rounds
            )
