"""Recorded files that the walk did not find, and where they may have gone."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from docbarge.extract.plan.tables import SAME


class Absence(NamedTuple):
    source: str
    moved: bool  # a file of the same size and date has arrived


class Absences:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def find_absent(self) -> None:
        """Note the recorded files that the walk did not find. Each arrival explains one of them as a move."""
        self._db.execute(
            """CREATE TABLE absent AS
               SELECT source, size, modified FROM held WHERE source NOT IN (SELECT source FROM files)"""
        )
        self._db.execute("CREATE TABLE arrivals (size, modified, number, PRIMARY KEY (size, modified))")
        if self._db.execute("SELECT 1 FROM absent").fetchone():
            # What an unfinished run has staged is an arrival still.
            self._db.execute(
                f"""INSERT INTO arrivals SELECT files.size, files.modified, count(*)
                    FROM files LEFT JOIN held USING (source) WHERE NOT {SAME} OR staged GROUP BY 1, 2"""
            )

    def absent(self) -> Iterator[Absence]:
        found = self._db.execute(
            """SELECT source, row_number() OVER (PARTITION BY size, modified) <= coalesce(number, 0)
               FROM absent LEFT JOIN arrivals USING (size, modified)"""
        )
        return map(Absence._make, found)
