"""Tracks an archive in an index: which documents a load may delete, and which files it must leave out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from docbarge.elastic.indices import Index, IndexedArchive, Restricted
from docbarge.errors import UsageError
from docbarge.folder.layout import Marker
from docbarge.folder.options import changed_options, format_options
from docbarge.index.gate import Gate
from docbarge.model.records import FORMAT_VERSION, decode_path, encode_path
from docbarge.model.vectors import VectorModel
from docbarge.storage.paths import is_same_folder, lies_in

NARROWING = ("include", "exclude")
# Each of these options adds files, text or readers that a run without it leaves out.
WIDENING = ("hidden", "follow_links", "passwords", "share_root")


@dataclass(frozen=True)
class LiftedRestrictions:
    """The restrictions that the user has explicitly lifted for this index.

    A run never adds files or text that an earlier load left out unless the user asks for it.
    """

    options: Collection[str] = ()  # the options given in this run; `exclude` only if it was given as ''
    patterns: Collection[str] = ()  # exclusions that this run drops, and `!` exceptions that it adds
    # True if the record folder is used for no other index, so any restriction lifted there applies to this
    # one.
    is_only_index: bool = False


@dataclass(frozen=True)
class IncomingArchive:
    """The archive that is being loaded, as its record folder describes it."""

    root: str
    place: str
    settings: Mapping[str, Any]  # the options that the record folder remembers
    folder: str  # where the files really are; differs from `root` if a path prefix is set
    format: int = FORMAT_VERSION
    model: VectorModel | None = None  # of its vectors

    @classmethod
    def of(cls, marker: Marker, place: str) -> "IncomingArchive":
        model = VectorModel.of(marker.model)
        return cls(marker.root, place, marker.settings, marker.archives[-1], marker.format, model)

    @property
    def patterns(self) -> dict[str, list[str]]:
        return {option: list(self.settings[option]) for option in NARROWING if self.settings.get(option)}

    def listed(self, index: Index) -> IndexedArchive:
        """Returns this archive's entry for the index's archive list, with the latest option changes."""
        earlier = next((archive for archive in index.archives if archive.root == self.root), None)
        changes = []
        if earlier and earlier.options is None:
            changes = changed_options(earlier.patterns, self.patterns)
        elif earlier:
            changes = changed_options(earlier.options or {}, self.settings) or earlier.changes
        place, last_run = encode_path(self.place), earlier.last_run if earlier else None
        version = earlier.format if earlier else self.format  # until `taken_over`
        return IndexedArchive(
            self.root, place, self.patterns, dict(self.settings), changes, last_run, version
        )

    def is_listed_as(self, archive: IndexedArchive) -> bool:
        return (archive.root, archive.records) == (self.root, encode_path(self.place))

    def roots(self, index: Index) -> list[str]:
        return sorted({self.root, *(archive.root for archive in self.covered(index))})

    def covered(self, index: Index | None) -> list[IndexedArchive]:
        """Returns the index's archives that this load covers: this archive and any nested inside it.

        Raises if this archive is inside another listed one, or if the index would contain its files twice.
        """
        listed = index.archives if index else []
        is_new = self.root not in {archive.root for archive in listed}
        for archive in listed:
            if archive.root != self.root and inside(self.root, archive.root):
                raise UsageError(
                    f"{self.root} lies inside {archive.root}, which the index already holds. "
                    f"Load {archive.root}, or use another --index."
                )
            if archive.root == self.folder != self.root:
                raise UsageError(
                    f"the index holds {self.folder} without a path prefix, and would hold it twice. "
                    "Take that out first, with `docbarge forget`."
                )
            if is_new and _overlaps_in_another_case(self.root, archive.root):
                raise UsageError(
                    f"the index holds {archive.root}, and with {self.root} would hold it twice, since this "
                    "file system ignores letter case. Take that out first, with `docbarge forget`."
                )
        return [archive for archive in listed if inside(archive.root, self.root)]

    def check(self, index: Index | None, lifts: LiftedRestrictions = LiftedRestrictions()) -> None:
        """Raises if this load would send files or text that an earlier load kept out of the index."""
        for archive in self.covered(index):
            if not (lost := self.lost(archive, lifts)):
                continue
            advice = (
                f"Its record folder {archive.records} has since been widened, perhaps for another index. "
                "Give each index a record folder of its own"
                if self.is_listed_as(archive)
                else f"That was from the records in {archive.records}. Give the same options"
            )
            raise UsageError(
                f"the index holds {archive.root} as loaded {' and '.join(lost)}, and this load would "
                f"take in what that left out. {advice}; or lift the restriction in an `ingest` to this "
                "index, as with --drop-exclude; or `docbarge forget` that archive first."
            )

    def admitted(self, index: Index) -> list[IndexedArchive]:
        """Returns the index's archive list with this archive added and lifted restrictions removed.

        Call it only after `check` has passed.
        """
        covered, archives = self.covered(index), []
        for archive in index.archives:
            if self.is_listed_as(archive):
                archive = self.listed(index)
            elif archive in covered:  # it stays listed until this archive has taken over its documents
                kept = {name: self._kept(archive, name) for name in archive.patterns}
                wide = {name: self.settings[name] for name in WIDENING if self.settings.get(name)}
                archive = replace(
                    archive,
                    patterns={name: some for name, some in kept.items() if some},
                    options=None if archive.options is None else archive.options | wide,
                    is_forgotten=False,
                )
            archives.append(archive)
        return archives if self.root in {one.root for one in archives} else [*archives, self.listed(index)]

    def taken_over(self, index: Index) -> list[IndexedArchive]:
        """Returns the index's archive list with this archive replacing every entry under its root."""
        others = [archive for archive in index.archives if not inside(archive.root, self.root)]
        own = replace(self.listed(index), format=self.format)
        return sorted([*others, own], key=lambda archive: archive.root)

    def lost(self, archive: IndexedArchive, lifts: LiftedRestrictions) -> list[str]:
        """Describes the listed archive's restrictions that this load lacks and the user has not lifted."""
        if self.is_listed_as(archive) and lifts.is_only_index:
            return []
        lost = []
        for option in NARROWING:
            kept = self._kept(archive, option, lifts)
            lacking = [
                self._moved(archive, one) for one in archive.patterns.get(option, ()) if one not in kept
            ]
            lost += [f"with {' '.join(format_options({option: lacking}))}"] if lacking else []
        for name in WIDENING if archive.options is not None else ():
            if name not in lifts.options and not (archive.options or {}).get(name):
                lost += [f"without {option}" for option in format_options({name: self.settings.get(name)})]
        return lost

    def _kept(
        self, archive: IndexedArchive, option: str, lifts: LiftedRestrictions = LiftedRestrictions()
    ) -> list[str]:
        """Returns the listed archive's patterns that this load also applies, or that the user has lifted."""
        theirs, ours = archive.patterns.get(option, []), self.settings.get(option) or []
        moved = [self._moved(archive, pattern) for pattern in theirs]
        if option == "include":
            is_lifted = option in lifts.options and (self.is_listed_as(archive) or not ours)
            return theirs if is_lifted or (ours and set(ours) <= set(moved)) else []
        if option in lifts.options:
            return theirs
        lifted = {pattern.lower() for pattern in lifts.patterns}
        if any(
            pattern.startswith("!") and pattern not in moved and pattern.lower() not in lifted
            for pattern in ours
        ):
            return []
        pairs = zip(theirs, moved, strict=True)
        return [
            pattern
            for pattern, here in pairs
            if here in ours or here.startswith("!") or here.lower() in lifted
        ]

    def _moved(self, archive: IndexedArchive, pattern: str) -> str:
        """Rewrites a nested archive's pattern so that it is relative to this archive's root.

        Only a pattern with a slash before its end changes, because it is anchored at its own archive's
        folder.
        """
        below = decode_path(archive.root).removeprefix(decode_path(self.root).rstrip("/")).rstrip("/")
        if pattern.startswith("!"):
            return "!" + self._moved(archive, pattern[1:])
        return f"{below}/{pattern.lstrip('/')}" if below and "/" in pattern.rstrip("/") else pattern


def gate_for(index: Index | None, choice: Restricted, incoming: IncomingArchive | None) -> Gate:
    """Returns the index's gate as it is once this choice is made and this archive is admitted."""
    listed = (incoming.admitted(index) if incoming else index.archives) if index else []
    return Gate.over(
        [*listed, *([IndexedArchive(incoming.root, "", incoming.patterns)] if incoming else [])], choice
    )


def inside(inner: str, outer: str) -> bool:
    return lies_in(decode_path(inner), decode_path(outer))


def _overlaps_in_another_case(one: str, other: str) -> bool:
    pairs = zip(decode_path(one).split("/"), decode_path(other).split("/"), strict=False)
    ours, theirs = ("/".join(names) for names in zip(*pairs, strict=True))
    return ours != theirs and is_same_folder(ours, theirs)
