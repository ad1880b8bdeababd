"""Checks that this machine can run Hadoop, and sets up the environment of its daemons and containers."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

from docbarge.errors import UsageError
from docbarge.jvm.java import Java, environment
from docbarge.report import Reporter
from docbarge.sandbox.hadoop.daemons import HadoopPaths
from docbarge.sandbox.paths import make_traversable
from docbarge.sandbox.ports import LOOPBACK

_SYSTEM_PATH = os.pathsep.join(["/usr/local/bin", "/usr/bin", "/bin"])
_PACKAGES = {"kill": "procps", "setsid": "util-linux"}


def check(paths: HadoopPaths, java: Java, reporter: Reporter) -> None:
    # YARN puts both paths, unquoted, into shell commands and comma-separated lists.
    for variable, path in {"DOCBARGE_HOME": paths.folder, "JAVA_HOME": java.home}.items():
        if odd := re.search(r"[^\w/.@+-]", str(path)):
            raise UsageError(
                f"cannot run Hadoop with {path}: YARN takes no {odd[0]!r} in a path. "
                f"Set {variable} to a folder whose path has only letters, digits and . _ - + @"
            )
    if not shutil.which("bash", path=_SYSTEM_PATH):
        raise UsageError(f"cannot run Hadoop: it needs bash, which is not in {_SYSTEM_PATH}. Install it.")
    for program, package in _PACKAGES.items():
        if not shutil.which(program, path=_SYSTEM_PATH):
            reporter.problem(
                f"{program} is not in {_SYSTEM_PATH}, so YARN may fail to end a killed job's tasks. "
                f"On Linux, install {package}."
            )


def link_python(paths: HadoopPaths) -> None:
    """Links docbarge's base Python interpreter into the containers' PATH, if their user can run it."""
    link = make_traversable(paths.python) / "python3"
    link.unlink(missing_ok=True)
    base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(
            [base, "-c", ""],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=30,
            cwd="/",
            env={},
            **paths.sandbox.account.popen_options(),
        )
        link.symlink_to(base)


def daemon_environment(paths: HadoopPaths, java: Java) -> dict[str, str]:
    """Returns the daemons' environment. The NodeManager passes some of it on to containers."""
    return environment() | {
        "PATH": os.pathsep.join([str(paths.python), str(paths.home / "bin"), _SYSTEM_PATH]),
        "JAVA_HOME": str(java.home),
        "HADOOP_HOME": str(paths.home),
        "HADOOP_CONF_DIR": str(paths.conf),
        "JAVA_TOOL_OPTIONS": paths.kerberos_option,
        "SPARK_LOCAL_IP": LOOPBACK,
        "CLASSPATH": os.pathsep.join([*paths.class_path, str(paths.conf)]),
    }
