"""Following a job: its tracking URL, its progress, why it waits, and why it failed."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from docbarge.errors import DocbargeError
from docbarge.report import JobReport, Reporter
from docbarge.submit.process import new_log, run_logged
from docbarge.submit.yarn import APPLICATION, Yarn

QUIET_SECONDS = 60.0
_LOOK_SECONDS = 2.0
_TRACKING = re.compile(r"(?:url to track the job|tracking URL): (http\S+)")
# A run may submit four jobs, which share nothing but its reporter.
_warned = WeakValueDictionary[tuple[int, str], Reporter]()


@dataclass(frozen=True)
class Launch:
    """The command that submits a job, and what is needed to monitor it."""

    engine: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(repr=False)
    yarn: Yarn
    # (regular expression, message template) pairs that find a failure's cause in the log, most specific
    # first.
    causes: Sequence[tuple[str, str]]
    # The same for failed tasks. These come first, and are reported at once, since a job retries for minutes.
    task_causes: Sequence[tuple[str, str]] = ()
    false_start: str = ""  # text in the log of a start that has failed by chance, and may be repeated
    warning: str = ""  # reported only before a run's first job


def run_job(launch: Launch, advanced: Callable[[], bool], reporter: Reporter) -> JobReport:
    """Runs a job to completion. `advanced` is polled, and returns whether the job has done any work yet."""
    if launch.warning and (key := (id(reporter), launch.warning)) not in _warned:
        _warned[key] = reporter
        reporter.problem(launch.warning)
    watch, code = _attempt(launch, advanced, reporter)
    if code and watch.is_false_start:
        reporter.note(f"{launch.engine} failed while it started, so it is started again.")
        watch, code = _attempt(launch, advanced, reporter)
    if code:
        raise DocbargeError(watch.failure(code))
    advanced()  # count what was done since the last poll
    return watch.report


def _attempt(launch: Launch, advanced: Callable[[], bool], reporter: Reporter) -> tuple["_Watch", int]:
    log = new_log(launch.engine)
    reporter.note(f"Log:     {log}")
    watch = _Watch(launch, JobReport(str(log)), advanced, reporter)
    try:
        return watch, run_logged(launch.command, launch.environment, log, watch.read, watch.look)
    except BaseException:
        watch.kill()
        raise


class _Watch:
    def __init__(
        self, launch: Launch, report: JobReport, advanced: Callable[[], bool], reporter: Reporter
    ) -> None:
        self.report = report
        self.is_false_start = False
        self._launch, self._advanced, self._reporter = launch, advanced, reporter
        self._causes: dict[int, str] = {}
        self._last_line = ""
        self._in_counters = False
        self._looked = self._since = time.monotonic()
        self._complain_after = QUIET_SECONDS

    def read(self, line: str) -> None:
        report = self.report
        self._last_line = line.strip() or self._last_line
        if self._launch.false_start and self._launch.false_start in line:
            self.is_false_start = True
        if not report.application and (found := APPLICATION.search(line)):
            report.application, self._since = f"application_{found[1]}", time.monotonic()
        if not report.tracking_url and (found := _TRACKING.search(line)):
            report.tracking_url = found[1]
            self._reporter.note(f"Job:     {found[1]}")
        counter = re.fullmatch(r"\t\t(\w+)=(\d+)", line) if self._in_counters else None
        if counter:
            report.counters[counter[1]] = int(counter[2])
        self._in_counters = bool(counter) or line == "\tdocbarge"
        for rank, (pattern, template) in enumerate([*self._launch.task_causes, *self._launch.causes]):
            if rank not in self._causes and (found := re.search(pattern, line)):
                self._causes[rank] = found.expand(template)[:1000]
                if rank < len(self._launch.task_causes):
                    self._reporter.problem(f"a task failed: {self._causes[rank]}")

    def look(self) -> None:
        if time.monotonic() - self._looked < _LOOK_SECONDS:
            return
        self._looked = time.monotonic()
        waited = self._looked - self._since
        if self._advanced() or waited < self._complain_after or not self.report.tracking_url:
            return
        self._complain_after = waited * 3
        application = self.report.application
        reason = self._launch.yarn.why_waiting(application) if application else None
        if reason is None:
            what = (
                f"has finished nothing in {waited:.0f} s. Its tasks may wait for resources, or be unable to "
                "reach a server. See its URL."
            )
        else:
            what = f"has got no resources in {waited:.0f} s. Check the queue and the NodeManagers. {reason}"
        self._reporter.problem(f"the job {what.strip()} Ctrl-C kills it.")

    def kill(self) -> None:
        if application := self.report.application:
            if self._launch.yarn.kill(application):
                self._reporter.note(f"Killed {application}.")
            else:
                self._reporter.problem(
                    f"the job may still run. Stop it: yarn application -kill {application}"
                )

    def failure(self, code: int) -> str:
        cause = self._causes[min(self._causes)] if self._causes else f"exit code {code}: {self._last_line}"
        lines = [f"the {self._launch.engine} job failed: {cause}", f"Its log is {self.report.log}"]
        if application := self.report.application:
            lines.append(f"Its tasks' logs: yarn logs -applicationId {application}")
        return "\n".join(lines)
