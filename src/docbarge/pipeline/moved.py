"""Recognising a new archive as a known one that was renamed, copied or given another address.

Loaded as a new one, it would lose its exclusions, and the index would hold its files twice. It is recognised
by the names and sizes of its files.
"""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain, islice

from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index, IndexedArchive, own_index, refresh
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.visited import visited_archives
from docbarge.folder.layout import RecordFolder
from docbarge.index.archives import IncomingArchive, LiftedRestrictions, inside
from docbarge.migrate.side_files import current_side_file
from docbarge.model.records import decode_path, display_path, encode_path
from docbarge.storage.paths import lies_in
from docbarge.storage.places import is_remote, open_store
from docbarge.text import escaped

_SAMPLE = 1000
_LOOKED_FOR = 20  # files of a sample, at their old place
_SHARE_FOUND = 0.25
_FEWEST_FOUND = 2  # unrelated archives may share a README or a licence
_URI = re.compile(r"((\w+)://[^/]*)(.*)", re.DOTALL)

File = tuple[str, int]  # its path in its archive, and its size
Files = Callable[[], Iterable[File]]


@dataclass(frozen=True)
class Sample:
    """Some of a known archive's files."""

    folder: str  # where they were
    files: Sequence[File]
    total: int

    def is_elsewhere(self, place: str) -> bool:
        """Whether its files are still in their folder, and that is not `place` by another name."""
        old, new = _URI.fullmatch(self.folder), _URI.fullmatch(place)
        if old and not (new and old[1] == new[1]):  # an address that is no longer used may not answer
            is_hdfs = new and old[2].endswith("hdfs") and new[2].endswith("hdfs")
            return not (new and is_hdfs and (lies_in(old[3], new[3]) or lies_in(new[3], old[3])))
        with suppress(DocbargeError, OSError):
            store, some = open_store(self.folder), self.files[:_LOOKED_FOR]
            if old or new or not os.path.exists(place) or not os.path.samefile(self.folder, place):
                return 2 * sum(bool(store.entry(path)) for path, _ in some) > len(some)
        return False


def check_not_moved(
    server: Server,
    name: str,
    incoming: IncomingArchive,
    files: Files,
    lifts: LiftedRestrictions = LiftedRestrictions(),
    *,
    force: bool,
) -> None:
    """Raises if an archive has the files of another that the index holds.

    A copy is another archive, and so is anything with `force`, but neither may drop a restriction unasked.
    An archive that the index already lists is checked only for restricted ones that were moved into it.
    """
    if not (index := own_index(server, name)):
        return
    others = [one for one in index.archives if not inside(one.root, incoming.root)]
    folders = {encode_path(one.root): one.folder for one in visited_archives()} if others else {}
    if is_listed := incoming.root in {one.root for one in index.archives}:
        others = [one for one in others if one.patterns and _is_gone(folders.get(one.root))]
    if others:
        with suppress(Denied):
            refresh(server, index.name)
    suspects: list[tuple[IndexedArchive, Sample, bool]] = []
    for archive in others:
        sample = _in_index(server, index, archive, folders.get(archive.root, decode_path(archive.root)))
        has_moved = not (force or is_listed or sample.is_elsewhere(incoming.folder))
        if has_moved or archive.patterns:
            suspects.append((archive, sample, has_moved))
    found = places_of([sample for _, sample, _ in suspects], files)
    for (archive, _, has_moved), place in zip(suspects, found, strict=True):
        if place is None:
            continue
        lost = incoming.lost(_placed(archive, incoming, *place), lifts)
        if has_moved or lost:
            raise UsageError(_question(index, archive, incoming, lost, has_moved, is_whole=not any(place)))


def _is_gone(folder: str | None) -> bool:
    return bool(folder and not is_remote(folder) and not os.path.exists(folder))


def _placed(archive: IndexedArchive, incoming: IncomingArchive, part: str, below: str) -> IndexedArchive:
    """Returns the archive's entry as if its folder `part` were the incoming one's folder `below`."""
    root = os.path.join(decode_path(incoming.root), below).rstrip("/")
    patterns = {
        option: list(filter(None, (_seen_from(part, one) for one in some)))
        for option, some in archive.patterns.items()
    }
    return replace(archive, root=encode_path(root), records="", patterns=patterns)


def _seen_from(folder: str, pattern: str) -> str:
    """Rewrites a pattern for an archive that begins at this folder. It is empty if it cannot match there."""
    if pattern.startswith("!"):
        return (inner := _seen_from(folder, pattern[1:])) and f"!{inner}"
    for name in folder.split("/") if folder and "/" in pattern.rstrip("/") else ():
        first, _, rest = pattern.lstrip("/").partition("/")
        if first == "**":
            break
        if not (rest and fnmatchcase(name.lower(), first.lower())):
            return ""
        pattern = f"/{rest}"
    return pattern


def _question(
    index: Index,
    archive: IndexedArchive,
    incoming: IncomingArchive,
    lost: list[str],
    has_moved: bool,
    *,
    is_whole: bool,
) -> str:
    old, name = decode_path(archive.root), index.aliases[0]
    options = "".join(f" {one}" for one in lost if one.startswith("with "))
    same = [f"give {shlex.join(['--path-prefix', old])}, which keeps its paths and options"] * (
        is_whole and has_moved
    )
    same += [
        f"run `{shlex.join(['docbarge', 'forget', old, '--index', name])}`, and then this command{options}"
    ]
    other = ["add --force"] * has_moved + [
        "give those options too, or lift them as with --exclude ''"
    ] * bool(lost)
    return (
        f"{display_path(incoming.root)} has files of {escaped(old)}, which the index {name} holds"
        + (f" as loaded {' and '.join(lost)}" if lost else "")
        + f". Nothing was changed. If it is that archive, {'; or '.join(same)}. "
        f"To load it beside that one, {' and '.join(other)}."
    )


def places_of(samples: Sequence[Sample], files: Files) -> list[tuple[str, str] | None]:
    """Returns where each sample's archive is among the files, or None if it is not there.

    A place is a folder of the old archive and the folder of the new one that has its files. Both are empty if
    the archive has moved as a whole.
    """
    wanted = defaultdict[File, list[tuple[int, str]]](list)
    for number, sample in enumerate(samples):
        for path, size in sample.files:
            wanted[os.path.basename(path), size].append((number, path))
    places, count = [Counter[tuple[str, str]]() for _ in samples], 0
    for path, size in files() if wanted else ():
        count += 1
        for number, old in wanted.get((os.path.basename(shown := escaped(path)), size), ())[:_LOOKED_FOR]:
            places[number][_differing_folders(old, shown)] += 1
    # The new archive may be a small part of the old one, which has few files of the sample.
    expected = [len(one.files) * min(1, count / max(1, one.total)) for one in samples]
    least = [max(_SHARE_FOUND * some, min(_FEWEST_FOUND, int(some))) for some in expected]
    return [
        next((place for place, matches in counts.most_common(1) if matches >= enough), None)
        for counts, enough in zip(places, least, strict=True)
    ]


def _differing_folders(old: str, new: str) -> tuple[str, str]:
    """Returns two paths without the names that both end in."""
    first, second = old.split("/"), new.split("/")
    while first and second and first[-1] == second[-1]:
        del first[-1], second[-1]
    return "/".join(first), "/".join(second)


def _in_index(server: Server, index: Index, archive: IndexedArchive, folder: str) -> Sample:
    wanted = [{"term": {"root": archive.root}}, {"range": {"size": {"gt": 0}}}]
    body = {
        "query": {"bool": {"filter": wanted, "must_not": {"exists": {"field": "container"}}}},
        "size": _SAMPLE,
        "sort": ["id"],  # ids are hashes, so this is a random order
        "track_total_hits": True,
        "_source": False,
        "docvalue_fields": ["path", "size"],
    }
    hits, root = IndexReader(server, index.name).search(body)["hits"], f"{display_path(archive.root)}/"
    found = (hit["fields"] for hit in hits["hits"] if "path" in hit["fields"])
    files = [(one["path"][0].removeprefix(root), one["size"][0]) for one in found]
    return Sample(folder, files, hits["total"]["value"])


def recorded_files(folder: RecordFolder, root: str) -> Iterator[File]:
    """Yields the files of a record folder that are not empty."""
    for row in chain.from_iterable(current_side_file(folder, part)[0].rows() for part in folder.parts()):
        if row.size and not row.member:
            yield decode_path(row.source).removeprefix(f"{decode_path(root)}/"), row.size


def former_place(folders: Iterable[RecordFolder], place: str, files: Files) -> str | None:
    """Returns the folder from which the archive at `place` has moved, if one of these records it."""
    samples = []
    for folder in folders:
        with suppress(DocbargeError, OSError):
            if marker := folder.marker():
                some = islice(recorded_files(folder, marker.root), _SAMPLE)
                sample = Sample(
                    decode_path(marker.archives[-1]), [(escaped(one), size) for one, size in some], 0
                )
                samples += [] if sample.is_elsewhere(place) else [sample]
    found = zip(samples, places_of(samples, files), strict=True)
    return next((sample.folder for sample, where in found if where == ("", "")), None)
