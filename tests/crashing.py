"""Runs that die on cue, while they write to a record folder or an index, and damaged catalogues."""

import itertools
from contextlib import contextmanager

import pytest
from elasticsearch import Elasticsearch

from docbarge.catalogue.file import claim_file
from docbarge.storage.local import LocalStore


def catalogue_of(records):
    with claim_file(str(records)) as file:
        return file


def spoil_catalogue(file, chance):
    """Deletes it, cuts it short, or overwrites a few bytes or a stretch of it."""
    content = bytearray(file.read_bytes() if file.exists() else b"")
    how = chance.randrange(4) if content else 0
    if how == 0:
        return file.unlink(missing_ok=True)
    if how == 1:
        del content[chance.randrange(len(content)) :]
    for _ in range(200 if how == 2 else 0):
        content[chance.randrange(len(content))] ^= 1
    if how == 3:
        start = chance.randrange(len(content))
        content[start : start + 9000] = bytes(9000)
    return file.write_bytes(content)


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


@contextmanager
def crashing_stores(changes):
    """For folders that the product names itself: dies before the nth change to any. With None, never."""
    left = itertools.count(changes, -1) if changes is not None else itertools.repeat(1)

    def dying(method):
        def change(*arguments):
            if next(left) <= 0:
                raise Crash
            return method(*arguments)

        return change

    with pytest.MonkeyPatch.context() as patch:
        for name in ("write", "rename", "delete"):
            patch.setattr(LocalStore, name, dying(getattr(LocalStore, name)))
        yield


@contextmanager
def crashing_requests(writes):
    """Dies before the nth request that changes anything on the server, and lets none through after that."""
    left, perform = itertools.count(writes, -1), Elasticsearch.perform_request
    is_dead = False

    def dying(client, method, path, **options):
        nonlocal is_dead
        is_read = method in ("GET", "HEAD") or path.endswith(("_search", "_pit"))
        if is_dead := is_dead or (not is_read and next(left) <= 0):
            raise Crash
        return perform(client, method, path, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Elasticsearch, "perform_request", dying)
        yield
