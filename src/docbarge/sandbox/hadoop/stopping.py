"""Stopping Hadoop's daemons, and the containers that would outlive them."""

import os
from collections.abc import Collection
from contextlib import suppress

import psutil

from docbarge.sandbox.daemon import kill
from docbarge.sandbox.hadoop.layout import HadoopPaths, Role
from docbarge.sandbox.site import SandboxPaths

_HDFS = (Role.DATANODE, Role.NAMENODE)


def stop(site: SandboxPaths, roles: Collection[Role] = tuple(Role), grace: float = 30.0) -> bool:
    """Says whether anything was running. Only HDFS gets `grace`, since YARN keeps nothing."""
    layout = HadoopPaths(site)
    found = []
    for role in Role:
        if role in roles and role is Role.NODEMANAGER:
            found.append(_stop_nodemanager(layout))
        elif role in roles:
            found.append(layout.daemon(role).stop(grace if role in _HDFS else 0))
    return any(found)


def _stop_nodemanager(layout: HadoopPaths) -> bool:
    daemon = layout.daemon(Role.NODEMANAGER)
    # A container that is still a shell script can be known only as the NodeManager's descendant.
    known = daemon.processes()
    for nodemanager in known.copy():
        with suppress(psutil.Error):
            nodemanager.suspend()
            known += nodemanager.children(recursive=True)
    known += _containers(layout)
    kill(known, lambda: _containers(layout), daemon.folder)
    return bool(known)


def _containers(layout: HadoopPaths) -> list[psutil.Process]:
    """The processes that share a session with a container's JVM, which is known by where it logs."""
    mark = f".container.log.dir={layout.container_logs}{os.sep}"
    members: dict[int, list[psutil.Process]] = {}
    sessions = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, ValueError):
            process = psutil.Process(pid)
            if process.uids().real == layout.site.account.uid:
                program, *arguments = process.cmdline()  # a zombie has none
                members.setdefault(session := os.getsid(pid), []).append(process)
                if os.path.basename(program) == "java" and any(mark in argument for argument in arguments):
                    sessions.add(session)
    return [process for session in sessions - {os.getsid(0)} for process in members[session]]
