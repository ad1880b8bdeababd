"""A scratch database, for comparing more rows than fit in memory."""

import sqlite3

_SETTINGS = """
PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; PRAGMA page_size = 16384; PRAGMA cache_size = -8192;
"""


def scratch_database(schema: str) -> sqlite3.Connection:
    """Creates a database in an unnamed temporary file, so that even a killed run leaves nothing behind."""
    database = sqlite3.connect("")
    database.executescript(f"{_SETTINGS} {schema}")
    return database
