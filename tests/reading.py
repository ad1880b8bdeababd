"""Reading one file in this process, as a worker does."""

from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Settings
from docbarge.extract.worker.read_file import read_file
from docbarge.extract.worker.reuse import ReadingCache
from docbarge.extract.worker.status import WorkerStatus
from docbarge.extract.worker.task import Task
from docbarge.model.records import decode
from docbarge.sources.local import LocalSource


def task_for(path, **settings):
    archive = Archive(LocalSource(str(path.parent)), Settings(**settings))
    size = path.lstat().st_size if path.exists() else 1
    return Task(archive.reading_config(), str(path), f"{archive.root}/{path.name}", size, 0)


def read_all(path, **settings):
    """The records of a file's members, and last its own."""
    entries = []
    read_file(task_for(path, **settings), entries.append, WorkerStatus(), ReadingCache())
    return [decode(line) for line, _ in entries]


def read(path, **settings):
    return next(reversed(read_all(path, **settings)), None)
