"""--metrics: runs as a file for the textfile collector of Prometheus's node exporter."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.model.runs import Run, RunOutcome
from docbarge.text import escaped

_HELP = {
    "start_time_seconds": "When the archive's last run started.",
    "duration_seconds": "How long it took.",
    "outcome": "1 for its outcome, and 0 for the others.",
    "items": "Its counts of files, records and documents.",
}


@dataclass
class LabelledRun:
    archive: str
    index: str
    run: Run | None = None
    began: float = field(default_factory=time.time)


@contextmanager
def run_metrics(file: str | None, command: str, archive: str, index: str = "") -> Iterator[LabelledRun]:
    """Writes the file however the block ends. A block that succeeds must set `run`."""
    _check(file)
    labelled = LabelledRun(archive, index)
    try:
        yield labelled
    except BaseException as error:
        outcome = RunOutcome.UNFINISHED if isinstance(error, KeyboardInterrupt) else RunOutcome.FAILED
        labelled.run = Run.since(labelled.began, command, outcome)
        with suppress(OSError):  # the first error matters more
            write_metrics(file, [labelled])
        raise
    write_metrics(file, [labelled])


def write_metrics(file: str | None, runs: Iterable[LabelledRun]) -> None:
    """Replaces the file in one step, since the collector may read it at any moment."""
    if not file:
        return
    _check(file)
    samples: dict[str, list[str]] = {name: [] for name in _HELP}
    for one in runs:
        for name, labels, value in _samples(one.run) if one.run else ():
            pairs = {"archive": one.archive, "index": one.index, **labels}.items()
            listed = ",".join(f'{label}="{_quoted(text)}"' for label, text in pairs if text)
            samples[name].append(f"docbarge_last_run_{name}{{{listed}}} {value}\n")
    target = Path(file).expanduser()
    draft = target.with_name(f".{target.name}.{os.getpid()}")  # the collector reads only *.prom
    with draft.open("w", encoding="utf-8") as output:
        for name, lines in samples.items():
            output.write(f"# HELP docbarge_last_run_{name} {_HELP[name]}\n")
            output.writelines([f"# TYPE docbarge_last_run_{name} gauge\n", *lines])
    draft.chmod(target.stat().st_mode if target.exists() else 0o644)  # the exporter is another user
    draft.replace(target)


def _check(file: str | None) -> None:
    path = Path(file or "").expanduser().absolute()
    if file and (path.is_dir() or not os.access(path.parent, os.W_OK | os.X_OK)):
        raise UsageError(f"--metrics: cannot write {file}. Name a file in a folder that you can write to.")


def _samples(run: Run) -> Iterator[tuple[str, dict[str, str], float]]:
    command = {"command": run.command}
    yield "start_time_seconds", command, int(datetime.fromisoformat(run.started).timestamp())
    yield "duration_seconds", command, run.seconds
    for outcome in RunOutcome:
        yield "outcome", command | {"outcome": outcome.value}, int(run.outcome == outcome)
    for kind, count in run.counts.items():
        yield "items", command | {"kind": kind}, count


def _quoted(text: str) -> str:
    return escaped(text).replace("\\", "\\\\").replace('"', '\\"')
