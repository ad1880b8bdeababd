"""How much one outer file may unpack to. Real archives stay far below; a bomb meets a limit at once."""

from docbarge.extract.reading import Cause, ReadFailure

MAX_DEPTH = 16
_BYTES_FREE, _BYTES_PER_BYTE = 512 << 20, 200
_MEMBERS_FREE, _BYTES_PER_MEMBER, _MAX_MEMBERS = 20_000, 10, 2_000_000
EXPANDED = "its container unpacks to far more than its size"


class UnpackBudget:
    def __init__(self, size: int) -> None:
        self.members = min(_MAX_MEMBERS, _MEMBERS_FREE + size // _BYTES_PER_MEMBER)
        self._bytes = _BYTES_FREE + size * _BYTES_PER_BYTE

    def spend(self, size: int) -> None:
        if size > self._bytes:
            raise ReadFailure(Cause.TOO_LARGE, EXPANDED)
        self._bytes -= size
