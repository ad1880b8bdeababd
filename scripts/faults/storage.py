"""Faults of the place that holds the records."""

import errno
import os
import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docbarge.home import data_folder
from docbarge.sandbox import cluster
from docbarge.sandbox.hadoop.daemons import HadoopPaths, Role
from docbarge.sandbox.paths import SandboxPaths
from scripts.faults.archive import Archive
from scripts.faults.findings import Finding
from scripts.faults.load import Bench, Load
from scripts.faults.run import Ending, complete, started

# Enough for a part to begin, and not for it to end.
_ROOM = 24 << 10
_COULD_NOT_FINISH = 3


def restart_datanode(load: Load) -> Finding:
    """The run finds the datanode dead when it writes its part, and must wait for it."""
    finding = Finding("datanode restart")
    load.fresh()
    datanode = HadoopPaths(SandboxPaths.of(data_folder())).daemon(Role.DATANODE)
    with started(load.command) as run:
        run.wait_until(run.has_workers)
        with run.paused():
            had_work = "_SUCCESS" not in load.folder.names()
            killed = datanode.stop(grace=0)
        # A side file is the first thing written, and its folder needs only the namenode.
        met_it = run.wait_until(lambda: "_rows" in load.folder.names(), pause=0.05)
        finding.times = int(had_work and killed and met_it)
        cluster.start_hadoop()
        load.check_remains(finding, run.end(), 0)
    load.check_next_run(finding)
    return finding


def fill_disk(bench: Bench, archive: Archive) -> Finding:
    disk = bench.scratch / "disk"
    with _small_disk(disk) as mounted:
        finding = Finding("full disk" if mounted else "full disk, played by a limit on file size")
        load = bench.load(archive, disk)
        load.begin()
        archive.change()
        ending = _run_on_full_disk(load, disk) if mounted else complete(load.command, _limit_file_size)
        finding.times = int(os.strerror(errno.ENOSPC if mounted else errno.EFBIG) in ending.errors)
        load.check_remains(finding, ending, _COULD_NOT_FINISH)
        load.check_next_run(finding)
    return finding


@contextmanager
def _small_disk(folder: Path) -> Iterator[bool]:
    """Says whether a tmpfs could be mounted, which takes root on Linux, and more than that in a container."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", str(folder)]
    mounted = bool(shutil.which("mount")) and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", folder], check=True)


def _run_on_full_disk(load: Load, disk: Path) -> Ending:
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(disk).free - _ROOM))
    ending = complete(load.command)
    ballast.unlink()
    return ending


def _limit_file_size() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (_ROOM, _ROOM))
