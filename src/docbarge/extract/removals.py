"""Which records go, because their files are no longer in the archive."""

from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum, auto

from docbarge.extract.archive import Archive
from docbarge.extract.plan.holdings import Plan
from docbarge.parts.deletions import DeletionLimit
from docbarge.records import decode_path
from docbarge.sources.patterns import LeftOut


class Why(Enum):
    LEFT_OUT = auto()  # it is excluded or hidden
    NOT_INCLUDED = auto()
    MOVED = auto()
    UNKNOWN = auto()


class Removals:
    """Make this after the walk and before any reading, while the plan still shows which files are new."""

    def __init__(
        self, archive: Archive, plan: Plan, out_of_sight: Callable[[str], bool], limit: DeletionLimit
    ) -> None:
        self._archive, self._plan, self._out_of_sight = archive, plan, out_of_sight
        plan.absences.find_absent()
        # A share that was mounted inside the archive, and now shows no file, has probably come off.
        mounts = (
            f"{decode_path(mount)}/" for mount in archive.marker.mounts if not plan.has_files_under(mount)
        )
        self._empty_mounts = () if limit.force else tuple(mounts)
        # --include is easily taken for "only these today", so what it would remove always needs force.
        self._keeps_not_included = not (limit.force or limit.percent >= 100)
        if not self._keeps_not_included:
            plan.accept_narrowing()
        self._narrowed = set(plan.narrowed())
        counts = Counter(why for _, why in self.gone())
        unexplained = counts[Why.UNKNOWN]
        self._too_many = bool(unexplained) and limit.holds_back(unexplained, plan.counts.recorded())
        held = (
            Counter(why for source, why in self.gone() if self.holds_back(source, why)) if counts else counts
        )
        self.narrowed = plan.narrowed(only_present=True)
        self.held_back = held.total() + len(self.narrowed)
        self.not_included = held[Why.NOT_INCLUDED] + len(self.narrowed)

    def gone(self) -> Iterator[tuple[str, Why]]:
        """Each recorded file that is certainly not there, or is now left out."""
        for source, has_moved in self._plan.absences.absent():
            if reason := self._archive.rules.leave_out_path(self._archive.relative(source)):
                yield source, Why.NOT_INCLUDED if reason is LeftOut.NOT_INCLUDED else Why.LEFT_OUT
            elif self._out_of_sight(source):
                continue
            elif source in self._narrowed:  # if it has moved, its new path is read without those members
                yield source, Why.NOT_INCLUDED
            else:
                yield source, Why.MOVED if has_moved else Why.UNKNOWN

    def sources(self, *, moves: bool = True) -> Iterator[str]:
        """The files to remove. A run that stops early leaves moves, whose new paths it may not have read."""
        for source, why in self.gone():
            if not self.holds_back(source, why) and (moves or why is not Why.MOVED):
                yield source

    def holds_back(self, source: str, why: Why) -> bool:
        if why is Why.NOT_INCLUDED:
            return self._keeps_not_included
        return why is Why.UNKNOWN and (self._too_many or decode_path(source).startswith(self._empty_mounts))
