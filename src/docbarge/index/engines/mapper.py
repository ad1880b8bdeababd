"""The work of a task that sends lines itself. Everything that this module imports is in the code bundle."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum

from docbarge.elastic.bulk import Refusal, bulk_writer
from docbarge.elastic.faults import Denied, ServerError
from docbarge.elastic.indices import Restricted
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.index.gate import Gate, Verdict
from docbarge.model.records import BadRecord, decode, normalize_line

# The launcher has already reached the server, so if a task cannot, the server may only be restarting.
FIRST_RETRY_SECONDS = 30


class TaskExit(IntEnum):
    """A task's exit code. It is the only information about a failure that Hadoop passes to the submitter."""

    DENIED = 81
    UNTRUSTED = 82
    BLOCKED = 83
    REFUSED = 84
    UNREACHABLE = 85

    @classmethod
    def of(cls, error: DocbargeError) -> "TaskExit":
        if isinstance(error, Denied):
            return cls.DENIED
        if isinstance(error, ServerError):
            return cls.BLOCKED if error.fault.is_block else cls.REFUSED
        return cls.UNTRUSTED if isinstance(error, UsageError) else cls.UNREACHABLE


def map_lines(
    server: Server, index: str, lines: Iterable[bytes], refuse: Callable[[str], None], gate: Gate
) -> Counter[str]:
    """Indexes the lines, and returns the counts `read`, `indexed` and `refused`, and the gate's refusals.

    `refuse` is called with a message for each refused line. The message contains none of the document's text.
    """
    counts = Counter(read=0, indexed=0, refused=0)

    def count(taken: int, refusals: list[Refusal]) -> None:
        counts["indexed"] += taken
        counts["refused"] += len(refusals)
        for refusal in refusals:
            refuse(f"{refusal.path}: {refusal.reason}" if refusal.path else refusal.reason)

    with bulk_writer(server, index, 1, count) as writer:
        for line in filter(bytes.strip, map(normalize_line, lines)):
            counts["read"] += 1
            try:
                if (verdict := verdict_on(gate, line)) is Verdict.PASSES:
                    writer.add_record(line)
                else:
                    counts[verdict.value] += 1
            except BadRecord as error:
                writer.report(0, [Refusal("", str(error))])
    for message in waiting_messages(gate, counts):
        refuse(message)
    return counts


def verdict_on(gate: Gate, line: bytes) -> Verdict:
    """A line that is no record passes here, and is refused when it is converted."""
    with suppress(BadRecord):
        return Verdict.PASSES if gate.is_open else gate.on_record(decode(line))
    return Verdict.PASSES


def waiting_messages(gate: Gate, counts: Mapping[str, int]) -> Iterator[str]:
    if (count := counts.get(Verdict.RESTRICTED)) and gate.choice is Restricted.UNDECIDED:
        yield f"restricted records ({count:,}) wait for --restricted include or --restricted skip"
    if count := counts.get(Verdict.UNKNOWN):
        yield f"records without permissions ({count:,}) wait until `docbarge extract` has added those"
