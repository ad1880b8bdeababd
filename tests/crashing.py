"""A record folder whose writer dies on cue."""

from docbarge.storage.local import LocalStore


class Crash(BaseException):
    pass


class CrashingStore(LocalStore):
    """Dies before its nth change."""

    def __init__(self, path, changes):
        super().__init__(path)
        self.changes = changes

    def __getattribute__(self, name):
        if name in ("write", "rename", "delete"):
            self.changes -= 1
            if self.changes < 0:
                raise Crash
        return super().__getattribute__(name)
