"""The gate on the way out: an original leaves only if its index would admit it and every member."""

import os
from collections import deque
from typing import BinaryIO

from docbarge.elastic.indices import Index
from docbarge.extract.worker.isolated import Isolated
from docbarge.formats.registry import is_collection, may_hold_files
from docbarge.index.archives import inside
from docbarge.index.gate import Gate, Verdict, exact_path_of
from docbarge.originals.opening import Fields, NoOriginal, Originals
from docbarge.originals.survey import Original, Survey, survey

# The files that most recently passed the check. A PDF viewer asks for one file in many ranges.
_passed = deque[tuple[object, ...]](maxlen=64)


class HeldBack(NoOriginal):
    """The original is there, but may not leave. The message names nothing that it holds."""


class Release:
    """Decides on the originals of one index.

    The file itself is looked through, since an index knows nothing of the members that it has left out.
    """

    def __init__(self, index: Index, originals: Originals, isolated: Isolated) -> None:
        self._gate, self._originals, self._isolated = Gate.of(index), originals, isolated
        self._with_passwords = [
            one.root for one in index.archives if one.options is None or one.options.get("passwords")
        ]

    def check(
        self,
        document_id: str,
        fields: Fields,
        file: BinaryIO,
        *,
        lists_members: bool = False,
        lists_all: bool = False,
        may_differ: bool = False,
    ) -> Survey | None:
        """Raises HeldBack, or returns what the file was found to hold, if it had to be looked through.

        With `lists_members`, a collection always is, and with `lists_all` whatever may hold files.
        `may_differ` is for a file that may have changed.
        """
        if self._gate.on_document(fields) is not Verdict.PASSES:
            raise HeldBack("The index keeps this file out.")
        path = exact_path_of(fields)
        name, exclusions = path.rpartition("/")[2], self._gate.exclusions_over(path)
        mime = str(fields.get("type", ""))
        may_hold = may_hold_files(mime) or may_differ or "checksum" not in fields
        if not (((exclusions or lists_all) and may_hold) or (lists_members and is_collection(mime))):
            return None
        info = os.fstat(file.fileno())
        state = self._gate, document_id, info.st_dev, info.st_ino, info.st_size, info.st_ctime_ns
        if not lists_members and state in _passed.copy():
            return None
        passwords = self._originals.passwords(fields)
        may_be_unlocked = any(inside(path, root) for root in self._with_passwords)
        original = Original(document_id, name, mime, exclusions, passwords, may_be_unlocked, lists_all)
        found = survey(self._isolated, file, original)
        if found.has_excluded:
            raise HeldBack("It holds a file that is excluded.")
        if exclusions and not found.is_complete:
            raise HeldBack("Not all of it can be read, and the rest may hold a file that is excluded.")
        _passed.append(state)
        return found
