"""A private folder for one job's input, code and credentials, removed when the job ends."""

import hashlib
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError
from docbarge.home import cache_folder
from docbarge.report import Reporter
from docbarge.storage.hdfs.config import read_config
from docbarge.storage.local import LocalStore
from docbarge.storage.places import hdfs_home
from docbarge.storage.store import Store


def uri(store: Store, name: str = "") -> str:
    """Returns a file's URI for Hadoop or Spark. A bare path would mean HDFS wherever Hadoop is configured."""
    return store.hadoop_uri(name) or f"file://{store.locate(name)}"


def cluster_home(records: Store | None, webhdfs: str | None) -> Store:
    """Returns a home folder that the nodes can read: on the default HDFS, or else on the records'."""
    is_default_hdfs = "hdfs:" in read_config().get("fs.defaultFS")
    return (None if is_default_hdfs else records and records.home()) or hdfs_home(webhdfs)


@contextmanager
def staging(reporter: Reporter, home: Store | None = None) -> Iterator[Store]:
    """The folder is under `home`, or else on this machine."""
    parent = home.below(".docbarge") if home else LocalStore(cache_folder() / "jobs")
    parent.make_private()
    here = _machine_id()
    for name in parent.listing():
        # Remove folders left by killed runs on this machine, because they may contain credentials.
        machine, _, pid = name.rpartition("-")[0].partition("-")
        if machine == here and pid.isdigit() and not psutil.pid_exists(int(pid)):
            parent.below(name).remove()
    folder = parent.below(f"{here}-{os.getpid()}-{secrets.token_hex(4)}")
    try:
        folder.make_private()
        yield folder
    finally:
        try:
            folder.remove()
        except DocbargeError as error:
            reporter.problem(f"{folder.place} may hold credentials, and was not removed: {error}")


def _machine_id() -> str:
    """Returns an id for this host and pid namespace. A host name is not enough: containers may share one."""
    namespace = Path("/proc/self/ns/pid")
    identity = f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}"
    return hashlib.sha256(identity.encode()).hexdigest()[:12]
