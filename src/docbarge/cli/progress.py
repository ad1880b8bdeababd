"""Progress on stderr: a bar on a terminal, and plain lines anywhere else."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from docbarge.amounts import duration, size
from docbarge.cli.output import safe, show
from docbarge.report import Progress, Reporter, Unit

if TYPE_CHECKING:
    from rich.console import RenderableType

_FIRST_LINE_SECONDS = 2
_LINE_SECONDS = 10


def reporter() -> Reporter:
    return _Bars() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _Lines()


class Meter(Progress):
    def __init__(self, name: str, unit: Unit | None, total: int | None, total_work: int | None) -> None:
        self.name, self._unit, self._total = name, unit, total
        self.total_work = total_work or total
        self.work = self._done = self._failures = 0
        self._began = time.monotonic()

    def advance(self, amount: int = 1, *, failures: int = 0, work: int | None = None) -> None:
        self._done += amount
        self._failures += failures
        self.work += amount if work is None else work

    def figures(self) -> str:
        elapsed = max(time.monotonic() - self._began, 1e-3)
        if self._unit is None:
            return duration(elapsed)
        rate = self._done / elapsed
        if self._unit == "bytes":
            parts = [
                size(self._done) + (f" of {size(self._total)}" if self._total else ""),
                f"{size(rate)}/s",
            ]
        else:
            of = f"/{self._total:,}" if self._total else ""
            parts = [f"{self._done:,}{of} {self._unit}", f"{rate:,.{1 if rate < 100 else 0}f}/s"]
            parts += [f"{self._failures:,} failed"] if self._total else []
        if self.total_work and 0 < self.work < self.total_work:
            parts.append(f"{duration(elapsed * (self.total_work - self.work) / self.work)} left")
        return ", ".join(parts)


class _Lines(Reporter):
    def note(self, message: str) -> None:
        show([message], err=True)

    problem = note

    @contextmanager
    def step(
        self, name: str, unit: Unit | None = None, total: int | None = None, total_work: int | None = None
    ) -> Iterator[Progress]:
        meter, done = Meter(name, unit, total, total_work), threading.Event()

        def tell() -> None:
            wait = _FIRST_LINE_SECONDS
            with suppress(OSError):
                while not done.wait(wait):
                    self.note(f"{name}: {meter.figures()}")
                    wait = _LINE_SECONDS

        threading.Thread(target=tell, daemon=True).start()
        try:
            yield meter
        finally:
            done.set()
        if total and unit != "bytes":
            self.note(f"{name}: {meter.figures()}")


class _Bars(Reporter):
    def __init__(self) -> None:
        from rich.console import Console

        self._console = Console(stderr=True)

    def note(self, message: str) -> None:
        self._print(message, None)

    def problem(self, message: str) -> None:
        self._print(message, "yellow")

    def _print(self, message: str, style: str | None) -> None:
        self._console.print(
            safe(message), style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    @contextmanager
    def step(
        self, name: str, unit: Unit | None = None, total: int | None = None, total_work: int | None = None
    ) -> Iterator[Progress]:
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        meter = Meter(name, unit, total, total_work)

        def draw() -> "RenderableType":
            row, title, figures = Table.grid(padding=(0, 1)), safe(name), meter.figures()
            width = max(5, min(30, self._console.width - len(title) - len(figures) - 3))
            row.add_row(Text(title), ProgressBar(meter.total_work, meter.work, width), Text(figures))
            return row

        with Live(console=self._console, get_renderable=draw, transient=True, redirect_stdout=False):
            yield meter
