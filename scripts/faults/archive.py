"""An archive of small PDFs that changes by a seed."""

import os
import random
import time
from pathlib import Path


class Archive:
    def __init__(self, root: Path, files: int, rng: random.Random) -> None:
        self.root, self._rng = root, rng
        self.version = 0
        self.files = [self._write(self._new_path()) for _ in range(files)]

    @property
    def documents(self) -> int:
        return len(self.files)

    def change(self) -> list[Path]:
        """Edit, move, delete and add files. Gives those that the next run must read."""
        self.version += 1
        self._rng.shuffle(self.files)
        few = len(self.files) // 20
        deleted, moved, kept = self.files[:few], self.files[few : 2 * few], self.files[2 * few :]
        for path in deleted:
            path.unlink()
        new = [mark_unread(path.rename(self._new_path())) for path in moved]
        new += [self._write(self._new_path()) for _ in deleted]
        self.files = kept + new
        return new + [self._write(path) for path in kept[: len(kept) // 2]]

    def _new_path(self) -> Path:
        folder = self.root / f"box-{self._rng.randrange(12)}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{self._rng.getrandbits(64):016x}.pdf"

    def _write(self, path: Path) -> Path:
        path.write_bytes(_pdf(b" ".join(b"word%d" % self._rng.randrange(10_000) for _ in range(8))))
        return mark_unread(path)


def was_read(path: Path) -> bool:
    """Since the file last changed. Always false on a disk that keeps no access times."""
    return path.stat().st_atime > 0


def mark_unread(path: Path) -> Path:
    os.utime(path, (0, time.time()))
    return path


def _pdf(text: bytes) -> bytes:
    content = b"BT /F 9 Tf 40 700 Td (%b) Tj ET" % text
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d>>stream\n%b\nendstream" % (len(content), content),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, definition in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, definition)
    return body + table + b"trailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)
