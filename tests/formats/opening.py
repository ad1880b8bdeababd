"""Calls a reader as the core does, and keeps what it hands over."""

import io
import random
from dataclasses import dataclass, field

from docbarge.formats.api import Context, Locked, ReadFailure, Reading

LOCKED = "locked"


@dataclass
class Opened:
    reading: Reading = None
    members: list = field(default_factory=list)
    contents: list = field(default_factory=list)  # bytes, LOCKED or a Cause; None where it was skipped
    beats: int = 0

    @property
    def names(self):
        return [member.name for member in self.members]

    @property
    def files(self):
        return dict(zip(self.names, self.contents, strict=True))


def opened(reader, data, *, type="", name="", passwords=(), limit=None, wanted=lambda name: True):
    result = Opened()

    def take(member):
        result.members.append(member)
        result.contents.append(_content(member) if wanted(member.name) else None)
        return len(result.members) != limit

    def beat():
        result.beats += 1

    file = io.BytesIO(data) if isinstance(data, bytes) else data
    result.reading = reader(
        file, Context(type, name, known_passwords=lambda: passwords, beat=beat, take=take)
    )
    return result


def _content(member):
    try:
        with member.open() as stream:
            return stream.read()
    except Locked:
        return LOCKED
    except ReadFailure as failure:
        return failure.cause


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def spoiled(data, position):
    return (
        data[:position] + bytes(byte ^ 0x55 for byte in data[position : position + 8]) + data[position + 8 :]
    )


class Counting(io.BytesIO):
    taken = 0

    def read(self, size=-1):
        data = super().read(size)
        self.taken += len(data)
        return data
