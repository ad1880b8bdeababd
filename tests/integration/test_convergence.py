"""Whatever happens to an archive, and however its runs end, one more run gives what a fresh load gives."""

import itertools
import os
import shutil
from contextlib import contextmanager, suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from docbarge.elastic.destination import Destination
from docbarge.extract.settings import Limits
from docbarge.parts import writer
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.verify import verify
from docbarge.report import Progress, Reporter
from tests.crashing import Crash, CrashingStore
from tests.making import read_records, write_pdf

FOLDERS = st.sampled_from(["a", "ab", "a/b"])
PATHS = st.builds("{}/{}.pdf".format, FOLDERS, st.integers(0, 3))
PICK = st.integers(0, 99)


class CtrlC(Reporter, Progress):
    """Interrupts the main thread as the nth step begins, or the nth file is read."""

    def __init__(self, events):
        self._left = events

    @contextmanager
    def step(self, name, *_):
        self.advance()
        yield self if name == "Reading" else Progress()

    def advance(self, *_, **__):
        self._left -= 1
        if self._left < 0:
            raise KeyboardInterrupt


def test_one_more_run_gives_a_fresh_load(server, index, documents, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 1500)
    numbers, interrupted = itertools.count(), []

    class Nights(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.home = tmp_path / str(number := next(numbers))
            self.archive, self.records, self.index = (
                self.home / "archive",
                self.home / "records",
                f"{index}-{number}",
            )
            write_pdf(self.archive / "always.pdf")

        def files(self):
            return sorted(self.archive.glob("*/**/*.pdf"))

        def run(self, **options):
            options = {"records": self.records, "limits": Limits(workers=1)} | options
            return ingest(self.archive, Destination(self.index), **options)

        @initialize(paths=st.lists(PATHS, min_size=6, max_size=9))
        def begin(self, paths):
            for path in paths:
                self.write(path, older=False)
            self.run()

        @rule(path=PATHS, older=st.booleans())
        def write(self, path, older):
            write_pdf(self.archive / path, f"edition {next(numbers):05}")
            if older:
                os.utime(self.archive / path, (1e9, 1e9))

        @precondition(files)
        @rule(pick=PICK, to=st.none() | PATHS)
        def move_or_delete(self, pick, to):
            file = self.files()[pick % len(self.files())]
            target = self.archive / to if to else self.home / "bin.pdf"
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)

        @rule(folder=FOLDERS, rename=st.booleans())
        def rename_or_remove_folder(self, folder, rename):
            if (self.archive / folder).exists():
                shutil.move(
                    self.archive / folder, (self.archive if rename else self.home) / f"f{next(numbers)}"
                )

        @rule(
            how=st.sampled_from(["crash", "crash", "ctrl-c", "time limit", "whole"]),
            when=st.integers(0, 14),
            path=PATHS,
        )
        def night(self, how, when, path):
            self.write(path, older=False)
            options = {
                "crash": {"records": CrashingStore(self.records, when)},
                "ctrl-c": {"reporter": CtrlC(when // 2)},
                "time limit": {"limits": Limits(workers=1, time_limit=0)},
                "whole": {},
            }
            interrupted.append(how)
            with suppress(Crash, KeyboardInterrupt):
                self.run(**options[how])
                interrupted.pop()
            read_records(self.records)  # none is torn, and none stands twice

        def teardown(self):
            assert self.run().index.stragglers == 0
            ingest(self.archive, Destination(f"{self.index}-fresh"), records=self.home / "fresh")
            assert read_records(self.records) == read_records(self.home / "fresh")
            assert documents(self.index) == documents(f"{self.index}-fresh")
            assert verify(self.records, self.index, deep=True).clean()

    quick = settings(
        max_examples=8,
        stateful_step_count=20,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Nights, settings=quick)
    assert {"crash", "ctrl-c"} <= set(interrupted)
