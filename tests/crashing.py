"""Runs that die on cue, while they write to a record folder or an index."""

import itertools
from contextlib import contextmanager

import pytest
from elasticsearch import Elasticsearch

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
