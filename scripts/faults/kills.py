"""kill -9 at random moments of each phase of a run."""

import random
import signal
import statistics
import time
from enum import Enum

from docbarge.folder.writer import CHECKPOINT_SECONDS
from scripts.faults import evidence
from scripts.faults.archive import was_read
from scripts.faults.findings import Finding
from scripts.faults.load import Load
from scripts.faults.mixed import MixedArchive
from scripts.faults.run import Run, started

_TRIES_PER_KILL = 4
# A long run has two workers and so many scans, each of which takes so many seconds more.
_LONG_SCANS, _LONG_DELAY = 20, 4
# The time until a checkpoint counts from the first scan that is done.
_LONG_SLACK = 2 * _LONG_DELAY


class Phase(Enum):
    READING = "reading"
    PUBLISHING = "publishing"
    INDEXING = "indexing"
    OCR = "in OCR"


def series(load: Load, rng: random.Random, count: int) -> list[Finding]:
    """Kill runs until each phase has its share. What a run left tells the phase, whatever the aim was."""
    where = load.folder.where
    findings = {
        phase: Finding(f"kill -9 while {phase.value}, records {where}", len(range(place, count, len(Phase))))
        for place, phase in enumerate(Phase)
    }
    load.begin()
    recognised = load.bench.ocr.take()
    # The longest delay after a phase's first sign. It shrinks when a kill comes too late, and else grows.
    windows = {Phase.READING: 0.5, Phase.PUBLISHING: 0.002, Phase.INDEXING: 0.1, Phase.OCR: 0.2}
    repeats: dict[Phase, list[int]] = {phase: [] for phase in Phase}
    for _ in range(_TRIES_PER_KILL * count):
        wanting = [phase for phase, finding in findings.items() if finding.times < finding.wanted]
        if not wanting:
            break
        aim = rng.choice(wanting)
        landed, repeated = _kill_once(load, aim, rng.uniform(0, windows[aim]), findings, recognised)
        windows[aim] *= 1.1 if landed is aim else 0.5
        if landed and landed in wanting:
            findings[landed].times += 1
            repeats[landed].append(repeated)
    for phase, numbers in repeats.items():
        if numbers and any(map(was_read, load.archive.files)):
            findings[phase].notes.append(
                f"files read again after a kill: median {statistics.median(numbers):g}, most {max(numbers)}."
            )
    return list(findings.values())


def after_checkpoint(load: Load, archive: MixedArchive, rng: random.Random, count: int) -> Finding:
    """Kill runs whose OCR has lasted longer than a checkpoint. The next must keep what that saved."""
    finding, ocr = Finding("kill -9 after a checkpoint, records on disk", count), load.bench.ocr
    load.begin()
    ocr.take()
    shares = []
    for _ in range(count):
        archive.replace_batch(_LONG_SCANS)
        with ocr.slowed(_LONG_DELAY), started([*load.command, "--workers", "2"]) as run:
            run.wait_until(ocr.has_begun)
            time.sleep(CHECKPOINT_SECONDS + _LONG_SLACK + rng.uniform(0, _LONG_DELAY))
            run.kill()
            ending = run.end()
        begun, saved = ocr.take(), evidence.staged_lines(load.folder)
        finding.times += ending.code == -signal.SIGKILL and saved > 0
        load.check_remains(finding, ending, -signal.SIGKILL)
        load.check_next_run(finding)
        again = len(begun & ocr.take())
        finding.ocr_repeated += max(0, again - (len(begun) - saved))
        shares.append(f"{again} of {len(begun)}")
    finding.notes.append(f"scans that were begun, and read again: {', '.join(shares)}.")
    return finding


def _kill_once(
    load: Load, aim: Phase, delay: float, findings: dict[Phase, Finding], recognised: set[str]
) -> tuple[Phase | None, int]:
    """Gives the phase, or None if no work was left, and how many files the next run read a second time.

    `recognised` holds the pictures that finished runs have given to OCR.
    """
    before, changed = load.fresh().documents, load.archive.change()
    old_success = load.folder.read("_SUCCESS")
    old_names = set(load.folder.names())
    with started(load.command) as run:
        _await_phase(run, load, aim, old_names)
        time.sleep(delay)
        run.kill()
        ending = run.end()
    # Before the fresh load, which reads them all.
    unread, pictures = sum(not was_read(path) for path in changed), load.bench.ocr.take()
    killed = ending.code == -signal.SIGKILL
    landed = _phase_left(load, old_success, has_begun_ocr=bool(pictures)) if killed else None
    finding = findings[landed or aim]
    load.check_remains(finding, ending, -signal.SIGKILL if killed else 0)
    # Even now, the index must hold each document that the change has left as it was.
    finding.lost += load.documents().lost(before.shared_with(load.fresh().documents))
    opened = load.check_next_run(finding)
    pictures |= load.bench.ocr.take()
    finding.ocr_repeated += len(pictures & recognised)
    recognised |= pictures
    return landed, max(0, opened - unread)


def _await_phase(run: Run, load: Load, phase: Phase, old_names: set[str]) -> None:
    def is_published() -> bool:
        names = set(load.folder.names())
        return "_SUCCESS" in names and any(name.startswith("part-") for name in names - old_names)

    run.wait_until(run.has_workers)
    if phase is Phase.PUBLISHING:
        run.wait_until(lambda: "_SUCCESS" not in load.folder.names(), pause=0)
    elif phase is Phase.INDEXING:
        run.wait_until(is_published)
    elif phase is Phase.OCR:
        run.wait_until(load.bench.ocr.has_begun)


def _phase_left(load: Load, old_success: bytes | None, *, has_begun_ocr: bool) -> Phase | None:
    names = load.folder.names()
    if "_SUCCESS" not in names or "_commit" in names:
        return Phase.PUBLISHING
    if load.folder.read("_SUCCESS") == old_success:
        return Phase.READING
    if has_begun_ocr and not evidence.records(load.folder).equals(load.fresh().records):
        return Phase.OCR
    return None if load.documents().equals(load.fresh().documents) else Phase.INDEXING
