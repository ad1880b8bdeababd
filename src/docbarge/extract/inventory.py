"""An archive's files and the rows of its record folder, side by side in a scratch database.

The inventory knows which part holds each file, and whether the file or the settings have changed since it was
read. It is kept up to date while a run writes parts. `plan.py` uses it to decide what to do.

A run that writes leaves out the settled files that have not changed. They are only counted.
"""

import json
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from itertools import chain, islice
from operator import attrgetter

from docbarge.extract.overlay import NewPermissions
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settled import SettledFiles
from docbarge.extract.worker.to_record import embedded_names
from docbarge.folder.layout import Part
from docbarge.folder.rows import DAMAGED, Row
from docbarge.folder.scratch import scratch_database
from docbarge.formats.api import SettingKey
from docbarge.formats.registry import FILE_TYPES, format_of
from docbarge.model.permissions import Permissions, is_restricted
from docbarge.model.records import INSIDE, Cause, Status, decode_path, encode_path
from docbarge.report import Progress, Reporter
from docbarge.sources.patterns import LeftOut

# The fields of a row that the inventory stores for a member, and for an outer file.
_OF_MEMBERS = Row._fields[: Row._fields.index("attempts")]
_OF_FILES = Row._fields[: Row._fields.index("read_as")]
_COLUMNS = ", ".join(("part", "staged", *_OF_FILES))
_SCHEMA = f"""
-- What the walk found.
CREATE TABLE files (source PRIMARY KEY, size, modified, changed, permissions, inode, mode_digest)
    WITHOUT ROWID;
-- The row of each outer file, from the newest part that holds the file.
CREATE TABLE recorded (
    {_COLUMNS},
    stale DEFAULT 0,       -- a setting or the content has changed, so the file is read again
    old_reader DEFAULT 0,  -- its reader has a new version
    leaking DEFAULT 0,     -- its records hold something that is now excluded
    new_permissions,       -- if its records or its row have outdated ones
    PRIMARY KEY (source)
) WITHOUT ROWID;
CREATE TABLE members (part, {", ".join(_OF_MEMBERS)});
CREATE INDEX by_source ON members (source);
-- Files with members that --include no longer takes. They are not read, since that would remove those.
CREATE TABLE narrowed (source PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE removed (source, id);
-- Files that have no record of their own, and whose name or text is in their document's record.
CREATE TABLE embedded (part, source, path);
CREATE VIEW live_members AS SELECT members.* FROM members CROSS JOIN recorded USING (source, part);
CREATE VIEW documents AS SELECT {", ".join(_OF_MEMBERS)} FROM recorded
    UNION ALL SELECT {", ".join(_OF_MEMBERS)} FROM live_members;
"""

# Conditions on a join of `files` and `recorded`.
SAME_SIZE_AND_MTIME = "(recorded.size, recorded.modified) IS (files.size, files.modified)"
# Renaming a folder changes no time of its files, and some mounts have no ctime of their own. So the inode and
# the mode count too. A row of format version 1 has neither.
_SAME_INODE = """recorded.changed IS files.changed AND (
    NOT recorded.inode OR (recorded.inode, recorded.mode_digest) IS (files.inode, files.mode_digest))"""
UNCHANGED = f"({SAME_SIZE_AND_MTIME} AND {_SAME_INODE} AND NOT stale)"
_UNCHANGED_BUT_FOR_CTIME = f"({SAME_SIZE_AND_MTIME} AND recorded.changed IS NOT NULL AND NOT stale)"
# True if some page has no OCR text yet, or has OCR text from another language or version.
WANTS_OCR = "(scans OR ocr NOT IN ('', :ocr))"
# A row that was rebuilt from its line has an empty `own_fields`, and too little data to be restamped.
_HAS_NEW_FIELDS = "(leaking OR own_fields NOT IN ('', coalesce(:fields, fields_version(source))))"
_NEEDS_RESTAMP = f"(new_permissions NOTNULL OR {_HAS_NEW_FIELDS})"
_ADD_FILE = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)"
_AS_FOUND = attrgetter("source", "size", "modified", "changed", "permissions", "inode", "mode_digest")
_USES_IS_AMONG = "uses IN (SELECT value FROM json_each(?))"


class Inventory:
    """The files that the walk found, and the rows that the record folder has for them.

    A `source` is an outer file's recorded path, encoded by `encode_path`.
    """

    def __init__(self, archive: Archive, settled: SettledFiles | None = None) -> None:
        self.archive, self.db = archive, scratch_database(_SCHEMA)
        # With a manifest, each file has its own version of the fields.
        fields = None if archive.settings.manifest else archive.config.fields.version
        self.versions = {"fields": fields, "ocr": archive.config.ocr_version}
        self.db.create_function("fields_version", 1, lambda source: archive.fields_of(source).version)
        self.db.create_function("joined", 2, _joined)
        self._manifest, self.settled = archive.manifest, settled
        self._closed = settled.closed if settled else {}
        self._busy_mounts: set[str] = set()  # those in which the walk has found a file
        self.left_out: Counter[LeftOut] = Counter()  # by the walk
        self.unlisted: dict[str, str] = {}  # the paths that the walk could not read, with the reason
        self.had_excluded = False  # whether some record held what is now excluded
        self._files_in: Counter[int] = Counter()  # by part: the number of outer files in it, current or not

    def close(self) -> None:
        self.db.close()

    def load_parts(self, parts: Iterable[tuple[Part, Iterable[Row]]]) -> None:
        """Loads the parts' rows. Sorting first keeps the time linear once the table outgrows the cache."""
        self.db.execute(f"CREATE TABLE loaded ({_COLUMNS})")
        for part, rows in parts:
            self._insert("loaded", part.number, rows, staged=part.staged)
        self.db.executescript(
            f"""INSERT OR REPLACE INTO recorded ({_COLUMNS})
                SELECT * FROM loaded ORDER BY source, part, rowid;
                DROP TABLE loaded"""
        )
        self._mark_outdated()

    def walk_archive(self, reporter: Reporter) -> None:
        walk, settled = self.archive.walk(), self.settled if self._closed else None
        recorded_path, mounts = self.archive.recorded_path, self.archive.marker.mounts

        def rows(progress: Progress) -> Iterator[tuple[object, ...]]:
            for found in walk.listings(settled.see if settled else None):
                progress.advance(len(found.files) + len(found.known))
                for relative, *about in found.files:
                    yield recorded_path(relative), *about
                for one in [*found.known[:1], *(file.relative for file in found.files[:1])] if mounts else ():
                    self._busy_mounts.update(
                        mount for mount in mounts if recorded_path(one).startswith(f"{mount}/")
                    )

        with reporter.step("Finding files", "files") as progress:
            self.db.executemany(_ADD_FILE, rows(progress))
        self.left_out, self.unlisted = walk.left_out, walk.unreadable
        if settled:
            for part in self._closed:
                self._insert("recorded", part.number, settled.take_changed(part), staged=False)
        if self._exists("SELECT 1 FROM recorded WHERE scans", []):  # a settled file may be a copy of one
            self.open_parts([part for part, summary in self._closed.items() if summary.has_ocr])
        self._mark_new_permissions()

    def open_parts(self, parts: Iterable[Part]) -> None:
        """Adds the unchanged files of those of these parts that are closed."""
        for part in parts:
            if self.settled and part in self._closed:
                files = list(self.settled.open(part))
                self._insert("recorded", part.number, chain.from_iterable(files), staged=False)
                self.db.executemany(_ADD_FILE, (_AS_FOUND(rows[-1]) for rows in files))

    # Keeping the inventory up to date during a run.

    def add_recorded(self, part: int, rows: Iterable[Row]) -> None:
        """Note that the newest part holds these rows."""
        self._insert("recorded", part, rows, staged=True)

    def move(self, source: str, old: int, new: int) -> None:
        """Note that a file's records were copied from one part to another."""
        for table in ("recorded", "members"):
            self.db.execute(f"UPDATE {table} SET part = ? WHERE source = ? AND part = ?", [new, source, old])
        self._files_in[new] += 1

    def remove(self, sources: Iterable[str]) -> int:
        """Removes these files, so that their records are dropped when their parts are rewritten.

        Returns the number of files removed.
        """
        self.db.executemany(
            "INSERT INTO removed SELECT source, id FROM recorded WHERE source = ?", zip(sources)
        )
        return self.db.execute("DELETE FROM recorded WHERE source IN (SELECT source FROM removed)").rowcount

    def narrow_missing(self) -> None:
        """Takes readers from the records that are kept although the walk did not find their files.

        Such a file's folder may just have been closed, or the file moved to a closed one.
        """
        self.db.execute(
            """CREATE TABLE kept AS SELECT source, size, modified, permissions
               FROM recorded WHERE source NOT IN (SELECT source FROM files)"""
        )
        if self._exists("SELECT 1 FROM kept", []):
            self.db.execute("CREATE INDEX by_stamp ON files (size, modified)")
        towards = lru_cache(1024)(self.archive.config.source.permissions_towards)
        # These may be the same file under a new path.
        alike = """SELECT DISTINCT files.permissions FROM files LEFT JOIN recorded USING (source)
                   WHERE (files.size, files.modified) = (?, ?) AND (part ISNULL OR staged)"""
        for source, size, modified, old in self.db.execute("SELECT * FROM kept"):
            folder = self._unlisted_above(source) or posixpath.dirname(self.archive.relative(source))
            way = posixpath.join(folder, ".")
            others = [towards(way).encode(), *(row[0] for row in self.db.execute(alike, [size, modified]))]
            if (new := reduce(_joined, others, old)) != old:
                self.db.execute("UPDATE recorded SET new_permissions = ? WHERE source = ?", [new, source])

    def mark_stale(self, sources: list[str]) -> None:
        """Marks these files to be read again, whatever their size and date."""
        self.db.executemany("UPDATE recorded SET stale = 1 WHERE source = ?", zip(sources))

    # Questions about files.

    def differing(self, *, by_ctime: bool) -> Iterator[tuple[str, bool, bool]]:
        """Returns `(source, has a record, has the same size and date)` for each new or changed file."""
        return self.db.execute(
            f"""SELECT source, part IS NOT NULL, {SAME_SIZE_AND_MTIME}
                FROM files LEFT JOIN recorded USING (source)
                WHERE NOT {UNCHANGED if by_ctime else _UNCHANGED_BUT_FOR_CTIME} OR {_HAS_NEW_FIELDS}
                   -- A record of format version 1 has no permissions that could be wrong.
                   OR (new_permissions != recorded.permissions AND recorded.permissions != '')""",
            self.versions,
        )

    def is_current(self, part: int, source: str) -> bool:
        """Whether this part holds the file, and the file has the recorded size and date."""
        query = "SELECT 1 FROM recorded JOIN files USING (source) WHERE source = ? AND part = ?"
        return self._exists(f"{query} AND {_UNCHANGED_BUT_FOR_CTIME}", [source, part])

    def is_unlisted(self, source: str) -> bool:
        """Whether the file lies in a folder that could not be listed, and so may still be there."""
        return self._unlisted_above(source) in self.unlisted

    def _unlisted_above(self, source: str) -> str:
        """Returns the nearest path on the way to a file that could not be listed, or else the empty path."""
        relative = self.archive.relative(source)
        while relative and relative not in self.unlisted:
            relative = relative.rpartition("/")[0]
        return relative

    def is_empty_mount(self, mount: str) -> bool:
        return mount not in self._busy_mounts

    def fingerprints(self, source: str) -> set[str]:
        """Returns the fingerprints of a file's record and of its members' records."""
        query = "SELECT fingerprint FROM documents WHERE source = ?"
        return {row[0] for row in self.db.execute(query, [source])}

    def records_of(self, source: str) -> list[tuple[str, str]]:
        """Returns the id and path of a file's record and of its members' records."""
        query = "SELECT id, coalesce(nullif(member, ''), source) FROM documents WHERE source = ?"
        return self.db.execute(query, [source]).fetchall()

    def leaving_members(self, source: str) -> Iterator[tuple[str, str]]:
        """Yields the id and path of each of a file's recorded members that the patterns now take away."""
        config, leaving = self.archive.config, set[str]()
        is_read = not self._exists("SELECT 1 FROM narrowed WHERE source = ?", [source])
        query = "SELECT id, member, integral FROM live_members WHERE source = ? ORDER BY length(member)"
        for member_id, member, integral in self.db.execute(query, [source]):
            relative = config.relative(decode_path(member))
            reason = config.rules.leave_out_member_path(relative, integral=integral or not is_read)
            if reason or relative.rpartition(INSIDE)[0] in leaving:
                leaving.add(relative)
                yield member_id, member

    def count_members(self, source: str) -> int:
        return int(
            self.db.execute("SELECT count(*) FROM live_members WHERE source = ?", [source]).fetchone()[0]
        )

    def lost_ids(self, limit: int) -> list[str]:
        """Returns the ids that had a record earlier in this run, and have none now."""
        query = """SELECT id FROM removed UNION
                   SELECT id FROM members WHERE (source, part) NOT IN (SELECT source, part FROM recorded)
                   EXCEPT SELECT id FROM documents LIMIT ?"""
        is_any = self._exists("SELECT 1 FROM removed UNION ALL SELECT 1 FROM members", [])
        return [row[0] for row in self.db.execute(query, [limit])] if is_any else []

    def to_restamp(self) -> Iterator[str]:
        """Returns the files whose records must change even if they are not read."""
        query = f"SELECT source FROM recorded WHERE {_NEEDS_RESTAMP}"
        return (row[0] for row in self.db.execute(query, self.versions))

    def with_new_fields(self, part: int) -> set[str]:
        """Returns a part's files whose own fields have changed, or that hold something now excluded."""
        query = f"SELECT source FROM recorded WHERE {_HAS_NEW_FIELDS} AND part = :part"
        return {row[0] for row in self.db.execute(query, self.versions | {"part": part})}

    def new_permissions(self, part: int) -> dict[str, NewPermissions]:
        query = """SELECT source, new_permissions, changed, inode, mode_digest FROM recorded
                   WHERE new_permissions NOTNULL AND part = ?"""
        return {source: NewPermissions(*new) for source, *new in self.db.execute(query, [part])}

    def restricted_files(self) -> Iterator[str]:
        found = self.db.execute("SELECT source, permissions FROM files")
        return (source for source, permissions in found if is_restricted(permissions))

    def with_changed_permissions(self) -> Iterator[str]:
        query = """SELECT source FROM files CROSS JOIN recorded USING (source)
                   WHERE files.permissions != recorded.permissions"""
        return (row[0] for row in self.db.execute(query))

    def wants_ocr(self) -> bool:
        return self._exists(f"SELECT 1 FROM recorded WHERE {WANTS_OCR}", self.versions)

    def has_unopened(self, max_attempts: int) -> bool:
        """Whether some file's content is unknown after a failure that later runs will try again."""
        query = "SELECT 1 FROM recorded WHERE checksum = '' AND attempts BETWEEN 1 AND ?"
        return self._exists(query, [max_attempts - 1])

    # Questions about parts.

    def outdated_parts(self) -> set[int]:
        """Returns the numbers of the parts that must be rewritten.

        Such a part contains a file that is gone, that a newer part also contains, or that must be restamped.
        """
        live = Counter(dict(self.db.execute("SELECT part, count(*) FROM recorded GROUP BY part")))
        restamped = self.db.execute(
            f"SELECT DISTINCT part FROM recorded WHERE {_NEEDS_RESTAMP}", self.versions
        )
        return set(self._files_in - live) | {part for (part,) in restamped}

    def files_in(self, part: int) -> dict[str, str]:
        """Returns the files whose current records are in this part, with the fingerprint of each."""
        self.db.execute("CREATE INDEX IF NOT EXISTS by_part ON recorded (part)")
        return dict(self.db.execute("SELECT source, fingerprint FROM recorded WHERE part = ?", [part]))

    # Counts, for the summary.

    def count_found(self) -> int:
        return self._number("SELECT count(*) FROM files") + sum(one.files for one in self._closed.values())

    def unmatched_rows(self) -> list[str]:
        """Describes the manifest's rows that apply to no file that the walk found."""
        files = self.db.execute("SELECT source FROM files") if self._manifest.rows else ()
        return self._manifest.unmatched(self.archive.relative(source) for (source,) in files)

    def bytes_found(self) -> int:
        return self._number("SELECT total(size) FROM files") + sum(one.size for one in self._closed.values())

    def count_recorded(self, since_part: int = 0) -> int:
        closed = sum(one.files for part, one in self._closed.items() if part.number >= since_part)
        return closed + self._number(f"SELECT count(*) FROM recorded WHERE part >= {since_part:d}")

    def statuses(self) -> dict[str, int]:
        counts = Counter(dict(self.db.execute("SELECT status, count(*) FROM documents GROUP BY status")))
        for summary in self._closed.values():
            counts.update(summary.statuses)
        return {status.value: counts[status] for status in Status if counts[status]}

    def unsupported_types(self) -> dict[str, int]:
        query = "SELECT type, count(*) FROM documents WHERE status = ? GROUP BY type"
        counts = Counter(dict(self.db.execute(query, [Status.UNSUPPORTED.value])))
        for summary in self._closed.values():
            counts.update(summary.unsupported)
        return dict(sorted((+counts).items(), key=lambda item: (-item[1], item[0])))

    def unread(self, statuses: Collection[Status], limit: int) -> list[Row]:
        """Returns the first rows with these statuses. Files that merely have no reader come last."""
        query = f"""SELECT * FROM documents WHERE status IN ({_placeholders(statuses)})
                    ORDER BY cause = ?, source, member LIMIT ?"""
        found = self.db.execute(query, [*map(str, statuses), Cause.NO_READER.value, limit])
        return [Row(**dict(zip(_OF_MEMBERS, values, strict=True))) for values in found]

    def unread_containers(self, limit: int) -> tuple[int, list[Row]]:
        """Returns how many containers were not fully read, and the rows of the largest."""
        types = [mime for mime in FILE_TYPES if format_of(mime).row.is_container]
        values = [Status.PARTIAL.value, Status.ENCRYPTED.value, Status.FAILED.value, *types]
        unread = f"FROM documents WHERE status IN (?, ?, ?) AND type IN ({_placeholders(types)})"
        size = "(SELECT size FROM recorded WHERE source = documents.source)"
        found = self.db.execute(
            f"SELECT count(*) OVER (), * {unread} ORDER BY member != '', {size} DESC, source LIMIT {limit:d}",
            values,
        ).fetchall()
        return found[0][0] if found else 0, [
            Row(**dict(zip(_OF_MEMBERS, one[1:], strict=True))) for one in found
        ]

    def members_left_out(self) -> Counter[LeftOut]:
        skipped, excluded = (
            self._number(f"SELECT total({name}) FROM recorded")
            + sum(getattr(one, name) for one in self._closed.values())
            for name in ("skipped", "excluded")
        )
        return Counter({LeftOut.MEMBER: skipped - excluded, LeftOut.EXCLUDED_MEMBER: excluded})

    def _number(self, query: str) -> int:
        return int(self.db.execute(query).fetchone()[0])

    def _exists(self, query: str, values: list[str | int] | Mapping[str, str | None]) -> bool:
        return self.db.execute(query, values).fetchone() is not None

    def _insert(self, table: str, part: int, rows: Iterable[Row], *, staged: bool) -> None:
        waiting, last = iter(rows), DAMAGED
        while some := list(islice(waiting, 5000)):
            outer, last = [row for row in some if not row.member], some[-1]
            # A damaged line is counted as a file but not inserted, so its part is outdated and is rewritten.
            self._files_in[part] += len(outer)
            values = f"{part:d}, {staged:d}, {_placeholders(_OF_FILES)}"
            self.db.executemany(
                f"INSERT OR REPLACE INTO {table} ({_COLUMNS}) VALUES ({values})",
                (row[: len(_OF_FILES)] for row in outer if row.source),
            )
            embedded = (
                (row.source, encode_path(decode_path(row.path) + INSIDE + name))
                for row in some
                if row.extra
                for name in embedded_names(row)
            )
            self.db.executemany(f"INSERT INTO embedded VALUES ({part:d}, ?, ?)", embedded)
            if len(outer) < len(some):
                members = (row[: len(_OF_MEMBERS)] for row in some if row.member)
                self.db.executemany(
                    f"INSERT INTO members VALUES ({part:d}, {_placeholders(_OF_MEMBERS)})", members
                )
        # A part that ends with a member has lost the line of that member's outer file, and is rewritten too.
        if last.member:
            self._files_in[part] += 1

    def _mark_new_permissions(self) -> None:
        self.db.executescript(
            f"""CREATE TABLE changed_permissions AS
                SELECT source, files.permissions, files.changed, files.inode, files.mode_digest,
                       {UNCHANGED} AS is_same_content
                FROM files CROSS JOIN recorded USING (source)
                WHERE (files.permissions, files.mode_digest) != (recorded.permissions, recorded.mode_digest);
                CREATE INDEX changed_by_source ON changed_permissions (source);
                UPDATE recorded SET (new_permissions, changed, inode, mode_digest) = (
                    SELECT permissions, changed, inode, mode_digest
                    FROM changed_permissions WHERE source = recorded.source)
                WHERE source IN (SELECT source FROM changed_permissions WHERE is_same_content);
                -- Until a changed file has been read, its old text must not gain readers.
                UPDATE recorded SET new_permissions = (
                    SELECT nullif(joined(recorded.permissions, new.permissions), recorded.permissions)
                    FROM changed_permissions AS new WHERE source = recorded.source)
                WHERE source IN (SELECT source FROM changed_permissions WHERE NOT is_same_content)"""
        )

    def _mark_outdated(self) -> None:
        """Marks the files that a changed setting or reader affects, so that only those are read again."""
        config = self.archive.config
        distinct = self.db.execute("SELECT DISTINCT uses FROM recorded")
        outdated = {uses: config.outdated(uses) for (uses,) in distinct}
        settings = set(SettingKey) - {SettingKey.PATTERNS}
        self._mark("stale", [uses for uses, changed in outdated.items() if changed & settings])
        self._mark("old_reader", [uses for uses, changed in outdated.items() if changed - set(SettingKey)])
        self.db.execute(
            "UPDATE recorded SET stale = 1 WHERE largest > ? OR longest > ?",
            [config.max_file_size, config.max_text],
        )
        # A row that was rebuilt from its line has no `uses`, so its patterns are unknown.
        others = [uses for uses, changed in outdated.items() if SettingKey.PATTERNS in changed or not uses]
        if others:
            self._apply_patterns(others)

    def _apply_patterns(self, uses: list[str]) -> None:
        """Checks the members of containers that were read under other patterns against the current ones."""
        config = self.archive.config

        def reason(member: str, integral: bool) -> LeftOut | None:
            return config.rules.leave_out_member_path(config.relative(decode_path(member)), integral=integral)

        self.db.create_function("reason", 2, reason)
        self.db.create_function("is_excluded", 1, lambda path: reason(path, True) is LeftOut.EXCLUDED)
        self.db.execute("CREATE INDEX embedded_by_source ON embedded (source)")
        self.db.execute("CREATE TABLE reasons (source, reason, PRIMARY KEY (source, reason))")
        self.db.execute(
            f"""INSERT OR IGNORE INTO reasons
                SELECT source, reason(members.member, members.integral) AS found
                FROM recorded CROSS JOIN members USING (source, part)
                WHERE {_USES_IS_AMONG} AND found IS NOT NULL""",
            [json.dumps(uses)],
        )
        holds_excluded = f"""(source, '{LeftOut.EXCLUDED}') IN reasons OR EXISTS (
            SELECT 1 FROM embedded
            WHERE (source, part) = (recorded.source, recorded.part) AND is_excluded(path))"""
        self._mark("leaking", uses, holds_excluded)
        self.had_excluded = self._exists("SELECT 1 FROM recorded WHERE leaking", [])
        # A rebuilt row does not say which members are taken regardless of --include.
        self.db.execute(
            """INSERT INTO narrowed SELECT source FROM reasons JOIN recorded USING (source)
               WHERE reason = ? AND uses != '' """,
            [LeftOut.NOT_INCLUDED.value],
        )
        may_gain = "skipped OR status = 'partial'"
        self._mark("stale", uses, f"{may_gain} OR leaking OR source IN (SELECT source FROM reasons)")

    def _mark(self, flag: str, uses: list[str], condition: str = "1") -> None:
        """Set a flag on the files that have one of these `uses`, and meet the condition."""
        if uses:
            self.db.execute(
                f"UPDATE recorded SET {flag} = 1 WHERE {_USES_IS_AMONG} AND ({condition})", [json.dumps(uses)]
            )


@lru_cache(1024)
def _joined(one: str, other: str) -> str:
    return Permissions.decode(one).joined(Permissions.decode(other)).encode()


def _placeholders(values: Collection[str]) -> str:
    return ", ".join("?" * len(values))
