"""A part that is still being written, in scratch space."""

import tempfile
import zlib
from collections.abc import Iterable

from docbarge.parts.rows import Row, encode_row, seal
from docbarge.storage.store import Store


class Draft:
    def __init__(self) -> None:
        self._lines, self._rows = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._whole = (0, 0, 0)  # the bytes of lines and of rows that count, and the rows' checksum

    def close(self) -> None:
        self._lines.close()
        self._rows.close()

    @property
    def size(self) -> int:
        return self._whole[0]

    def add(self, records: Iterable[tuple[bytes, Row]]) -> None:
        """Write all records of one outer file. They stay in one part, so they are replaced as one."""
        size, rows_size, checksum = self._whole
        for line, row in records:
            size += self._lines.write(line) + self._lines.write(b"\n")
            rows_size += self._rows.write(encoded := encode_row(row, len(line) + 1))
            checksum = zlib.crc32(encoded, checksum)
        # Only now do they count, so a part that is saved after Ctrl-C holds no half of a file.
        self._whole = size, rows_size, checksum

    def save(self, store: Store, name: str, side_name: str) -> None:
        """Write the part, after its side file, and start again empty."""
        (size, rows_size, checksum), self._whole = self._whole, (0, 0, 0)
        self._rows.seek(rows_size)
        self._rows.write(seal(size, checksum))
        self._rows.truncate()
        self._lines.truncate(size)
        for spool, file in ((self._rows, side_name), (self._lines, name)):
            store.write(file, spool)
            spool.seek(0)
            spool.truncate()
