"""A file that has moved to another folder keeps its reading, which may have cost hours of OCR."""

import os
from dataclasses import replace

from docbarge.documents import fingerprint
from docbarge.extract.contents import checksum, open_file
from docbarge.extract.task import Entry, Task
from docbarge.parts.rows import Row
from docbarge.records import decode, make_id
from docbarge.text import UNSPELLABLE


def moved_entry(line: bytes, row: Row, task: Task) -> Entry | None:
    """The old record at the task's path, if the file there has the same content."""
    record = decode(line)
    if UNSPELLABLE.search(task.path) or "exact_path" in record.meta or "checksum" not in record.meta:
        return None
    try:
        with open_file(task.recipe, task.file) as file:
            if checksum(file) != record.meta["checksum"]:
                return None
    except OSError:
        return None
    new_id = make_id(os.fsencode(task.path))
    line = replace(record, path=task.path, meta={**record.meta, "id": new_id}).encode()
    return line, row._replace(id=new_id, fingerprint=fingerprint(line), source=task.path, stamp=task.stamp)
