"""The scratch tables. `held` has the row of each outer file, from the newest part that holds the file."""

from collections.abc import Collection

from docbarge.parts.rows import Row

COMMON = Row._fields[: Row._fields.index("size")]  # what a member's row has too
SCHEMA = f"""
CREATE TABLE files (source PRIMARY KEY, size, modified, stamp) WITHOUT ROWID;
CREATE TABLE held (part, staged, {", ".join(Row._fields)}, PRIMARY KEY (source)) WITHOUT ROWID;
CREATE TABLE members (part, {", ".join(COMMON)});
CREATE INDEX by_source ON members (source);
CREATE VIEW live_members AS SELECT members.* FROM members CROSS JOIN held USING (source, part);
CREATE VIEW documents AS
    SELECT {", ".join(COMMON)} FROM held UNION ALL SELECT {", ".join(COMMON)} FROM live_members;
"""
SAME = "(held.size, held.modified, held.stamp) IS (files.size, files.modified, files.stamp)"
SAME_LOOK = "(held.size, held.modified) IS (files.size, files.modified)"
# A stamp is the inode's change time, a slash, and the settings.
SAME_BUT_INODE = f"({SAME_LOOK} AND ltrim(held.stamp, '-0123456789') = ltrim(files.stamp, '-0123456789'))"


def marks(values: Collection[str]) -> str:
    return ", ".join("?" * len(values))
