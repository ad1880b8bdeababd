"""The archives that this user has read on this machine. The search page opens originals only from those."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass

from docbarge.errors import DocbargeError
from docbarge.home import data_folder
from docbarge.model.records import make_id
from docbarge.storage.local import LocalStore


@dataclass(frozen=True)
class VisitedArchive:
    root: str  # as it is recorded
    folder: str  # where the files are
    passwords: str = ""  # the path of the password file
    share_root: str = ""


def remember_archive(archive: VisitedArchive) -> None:
    store, content = LocalStore(data_folder() / "archives"), json.dumps(asdict(archive)).encode()
    name = f"{make_id(os.fsencode(archive.root))}.json"
    with suppress(OSError, DocbargeError):  # a user without a home folder can still extract
        if store.read_bytes(name) != content:
            store.make_private()
            store.write_bytes(name, content)


def visited_archives() -> list[VisitedArchive]:
    found = []
    for file in sorted((data_folder() / "archives").glob("*.json")):
        with suppress(OSError, ValueError, TypeError):
            found.append(VisitedArchive(**json.loads(file.read_bytes())))
    return found
