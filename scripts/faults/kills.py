"""kill -9 at random moments of each phase of a run."""

import random
import signal
import statistics
import time
from collections.abc import Sequence
from enum import Enum

from scripts.faults.archive import was_read
from scripts.faults.evidence import LocalFolder
from scripts.faults.findings import Finding
from scripts.faults.load import Load
from scripts.faults.run import Run, started

_TRIES_PER_KILL = 4


class Phase(Enum):
    READING = "reading"
    PUBLISHING = "publishing"
    INDEXING = "indexing"


def series(load: Load, rng: random.Random, counts: Sequence[int]) -> list[Finding]:
    """Kill runs until each phase has had its count. What a run left tells the phase, whatever the aim was."""
    where = "on disk" if isinstance(load.folder, LocalFolder) else "in HDFS"
    findings = {
        phase: Finding(f"kill -9 while {phase.value}, records {where}", count)
        for phase, count in zip(Phase, counts, strict=True)
    }
    # The longest delay after a phase's first sign. It shrinks whenever a kill comes too late.
    windows = {
        Phase.READING: load.begin()["extract"]["seconds"],
        Phase.PUBLISHING: 0.002 if where == "on disk" else 0.05,
        Phase.INDEXING: 0.1,
    }
    repeats: dict[Phase, list[int]] = {phase: [] for phase in Phase}
    for _ in range(_TRIES_PER_KILL * sum(counts)):
        wanting = [phase for phase, finding in findings.items() if finding.times < finding.wanted]
        if not wanting:
            break
        aim = rng.choice(wanting)
        landed, repeated = _kill_once(load, aim, rng.uniform(0, windows[aim]), findings)
        if landed is not aim:
            windows[aim] /= 2
        if landed and landed in wanting:
            findings[landed].times += 1
            repeats[landed].append(repeated)
    for phase, numbers in repeats.items():
        if numbers and any(map(was_read, load.archive.files)):
            findings[phase].notes.append(
                f"files read again after a kill: median {statistics.median(numbers):g}, most {max(numbers)}."
            )
    return list(findings.values())


def _kill_once(
    load: Load, aim: Phase, delay: float, findings: dict[Phase, Finding]
) -> tuple[Phase | None, int]:
    """Gives the phase, or None if no work was left, and how many files the next run read a second time."""
    changed = load.archive.change()
    old_success = load.folder.read("_SUCCESS")
    old_names = set(load.folder.names())
    with started(load.command) as run:
        _await_phase(run, load, aim, old_names)
        time.sleep(delay)
        run.kill()
        ending = run.end()
    # Before the fresh load, which reads them all.
    unread = sum(not was_read(path) for path in changed)
    killed = ending.code == -signal.SIGKILL
    landed = _phase_left(load, old_success) if killed else None
    finding = findings[landed or aim]
    load.check_remains(finding, ending, -signal.SIGKILL if killed else 0)
    return landed, max(0, load.check_next_run(finding) - unread)


def _await_phase(run: Run, load: Load, phase: Phase, old_names: set[str]) -> None:
    def is_published() -> bool:
        names = set(load.folder.names())
        return "_SUCCESS" in names and any(name.startswith("part-") for name in names - old_names)

    run.wait_until(run.has_workers)
    if phase is Phase.PUBLISHING:
        run.wait_until(lambda: "_SUCCESS" not in load.folder.names(), pause=0)
    elif phase is Phase.INDEXING:
        run.wait_until(is_published)


def _phase_left(load: Load, old_success: bytes | None) -> Phase | None:
    names = load.folder.names()
    if "_SUCCESS" not in names or "_commit" in names:
        return Phase.PUBLISHING
    if load.folder.read("_SUCCESS") == old_success:
        return Phase.READING
    return None if load.documents().equals(load.fresh().documents) else Phase.INDEXING
