"""Reading one file: which reader takes which type."""

from collections.abc import Callable
from typing import BinaryIO

from docbarge.extract import kinds
from docbarge.extract.contents import checksum, open_regular
from docbarge.extract.describe import Outcome, Task, describe, describe_failure
from docbarge.extract.pdf.read import read_pdf
from docbarge.extract.reading import Cause, Heartbeat, Reading
from docbarge.records import Status

READERS: dict[str, Callable[[BinaryIO, Task, Heartbeat], Reading]] = {
    kinds.PDF: lambda file, task, beat: read_pdf(file, task.engine, beat),
}


def read_file(task: Task, beat: Heartbeat) -> Outcome:
    try:
        with open_regular(task.file, task.follow_links) as file:
            return _read(file, task, beat)
    except FileNotFoundError:
        return Outcome(task)
    except OSError as error:
        return describe_failure(task, Cause.UNREADABLE, error.strerror or type(error).__name__)
    except MemoryError:
        return describe_failure(task, Cause.MEMORY, "the machine has too little memory for this file")
    except Exception as error:  # whatever a parser raises, it costs one file
        return describe_failure(task, Cause.CRASHED, f"the reader raised {type(error).__name__}")


def _read(file: BinaryIO, task: Task, beat: Heartbeat) -> Outcome:
    mime = kinds.type_of(file, task.path)
    if reader := READERS.get(mime):
        digest = checksum(file, beat)
        return describe(task, reader(file, task, beat), mime, digest)
    if kinds.is_document(mime):
        return describe(task, Reading.failure(Cause.NO_READER, f"docbarge cannot read {mime}"), mime)
    return describe(task, Reading(Status.EMPTY if mime == kinds.EMPTY else Status.UNSUPPORTED), mime)
