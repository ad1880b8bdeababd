"""Recorded files that the walk did not find, and where they may have gone."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from docbarge.extract.archive import Archive
from docbarge.extract.context import Use
from docbarge.extract.plan.tables import SAME
from docbarge.extract.recipe import Recipe
from docbarge.extract.task import Task


class Absence(NamedTuple):
    source: str
    moved: bool  # a file of the same size and date has arrived


class Absences:
    def __init__(self, db: sqlite3.Connection, archive: Archive) -> None:
        self._db, self._archive = db, archive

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

    def moves(self, recipe: Recipe, *, only_ocr: bool) -> Iterator[tuple[int, dict[str, Task]]]:
        """For each part: absent files that a new file resembles in name, size and date, with its task.

        Members and passwords go by the path, so files that have either are left to be read again.
        """
        if not self._db.execute("SELECT 1 FROM absent").fetchone():
            return
        self._db.create_function("name_of", 1, lambda source: source.rpartition("/")[2])
        look = "name_of(source) AS name, size, modified, ltrim(stamp, '-0123456789') AS version"
        turn = "row_number() OVER (PARTITION BY name_of(source), size, modified ORDER BY source) AS turn"
        self._db.executescript(
            f"""CREATE TABLE went AS SELECT part, source AS old, {look}, {turn} FROM held
                    WHERE source IN (SELECT source FROM absent) AND NOT attempts
                      AND (NOT {only_ocr:d} OR uses LIKE '%{Use.OCR_LANGUAGE}=%')
                      AND uses NOT LIKE '%{Use.PATTERNS}=%' AND uses NOT LIKE '%{Use.PASSWORDS}=%';
                CREATE TABLE came AS SELECT source, stamp, {look}, {turn} FROM files
                    WHERE source NOT IN (SELECT source FROM held);
                CREATE TABLE moves AS SELECT part, old, source, size, modified, stamp
                    FROM went JOIN came USING (name, size, modified, version, turn) ORDER BY part"""
        )
        for part, found in groupby(self._db.execute("SELECT * FROM moves"), lambda move: move[0]):
            yield part, {old: self._archive.task(recipe, *new) for _, old, *new in found}
