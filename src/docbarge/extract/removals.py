"""Which records go, because their files are no longer in the archive."""

from collections.abc import Callable, Iterator

from docbarge.extract.archive import Archive
from docbarge.extract.plan.absences import Absence
from docbarge.extract.plan.holdings import Plan
from docbarge.parts.deletions import DeletionLimit
from docbarge.records import read_exactly


class Removals:
    """Make this after the walk and before any reading, while the plan still shows which files are new."""

    def __init__(
        self, archive: Archive, plan: Plan, out_of_sight: Callable[[str], bool], limit: DeletionLimit
    ) -> None:
        self._archive, self._plan, self._out_of_sight = archive, plan, out_of_sight
        plan.absences.find_absent()
        # A share that was mounted inside the archive, and now shows no file, has probably come off.
        mounts = (
            f"{read_exactly(mount)}/" for mount in archive.marker.mounts if not plan.has_files_under(mount)
        )
        self._empty_mounts = () if limit.force else tuple(mounts)
        unexplained = sum(not explained for _, explained in self.gone())
        self._too_many = bool(unexplained) and limit.holds_back(unexplained, plan.counts.recorded())
        self.held_back = sum(self._holds_back(*gone) for gone in self.gone()) if unexplained else 0

    def gone(self) -> Iterator[tuple[Absence, bool]]:
        """Each file that is certainly not there, and whether a rule or a move explains it."""
        for absence in self._plan.absences.absent():
            if self._archive.rules.leave_out_path(self._archive.relative(absence.source)):
                yield Absence(absence.source, moved=False), True
            elif not self._out_of_sight(absence.source):
                yield absence, absence.moved

    def sources(self, *, moves: bool = True) -> Iterator[str]:
        """The files to remove. A run that stops early leaves moves, whose new paths it may not have read."""
        for absence, explained in self.gone():
            if not self._holds_back(absence, explained) and (moves or not absence.moved):
                yield absence.source

    def _holds_back(self, absence: Absence, explained: bool) -> bool:
        return not explained and (
            self._too_many or read_exactly(absence.source).startswith(self._empty_mounts)
        )
