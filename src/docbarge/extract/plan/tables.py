"""The scratch tables. `held` has the row of each outer file, from the newest part that holds the file."""

from collections.abc import Collection

from docbarge.parts.rows import Row

COMMON = Row._fields[: Row._fields.index("attempts")]  # what the plan needs of a member's row
OUTER = Row._fields[: Row._fields.index("read_as")]
# What this run has found out about a file's records.
_FLAGS = (
    "stale",  # a setting or the content has changed, so the file is read again
    "old_reader",  # so has the version of its reader
    "leaking",  # they hold something that is now excluded
)
SCHEMA = f"""
CREATE TABLE files (source PRIMARY KEY, size, modified, changed) WITHOUT ROWID;
CREATE TABLE held (
    part, staged, {", ".join(OUTER)}, {", ".join(f"{flag} DEFAULT 0" for flag in _FLAGS)},
    PRIMARY KEY (source)
) WITHOUT ROWID;
CREATE TABLE members (part, {", ".join(COMMON)});
CREATE INDEX by_source ON members (source);
-- Files with members that --include no longer takes. They are not read, since that would remove those.
CREATE TABLE narrowed (source PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE embedded (part, source, path);
CREATE VIEW live_members AS SELECT members.* FROM members CROSS JOIN held USING (source, part);
CREATE VIEW documents AS
    SELECT {", ".join(COMMON)} FROM held UNION ALL SELECT {", ".join(COMMON)} FROM live_members;
"""
SAME_LOOK = "(held.size, held.modified) IS (files.size, files.modified)"
SAME = f"({SAME_LOOK} AND held.changed IS files.changed AND NOT stale)"
SAME_BUT_INODE = f"({SAME_LOOK} AND held.changed IS NOT NULL AND NOT stale)"
# Of a row: some page has no text from OCR yet, or has text from another language or version.
WANTS_OCR = "(scans OR ocr NOT IN ('', :ocr))"


def marks(values: Collection[str]) -> str:
    return ", ".join("?" * len(values))
