"""Reading one file in this process, as a worker does."""

from docbarge.extract.archive import Archive
from docbarge.extract.jobs.worker_status import WorkerStatus
from docbarge.extract.read_file import read_file
from docbarge.extract.reuse import ReadingCache
from docbarge.extract.settings import Settings
from docbarge.records import decode


def task_for(path, **settings):
    archive = Archive(str(path.parent), Settings(**settings))
    size = path.lstat().st_size if path.exists() else 1
    return archive.task(archive.reading_config(), archive.source(path.name), size, 0)


def read_all(path, **settings):
    """The records of a file's members, and last its own."""
    entries = []
    read_file(task_for(path, **settings), entries.append, WorkerStatus(), ReadingCache())
    return [decode(line) for line, _ in entries]


def read(path, **settings):
    return next(reversed(read_all(path, **settings)), None)
