"""Finding a Java for Elasticsearch, Hadoop or Spark."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.jvm.account import CALLER, Account

FOR_ELASTICSEARCH = range(17, 26)
FOR_HADOOP = range(17, 22)  # Hadoop 3.4 fails on 23 and later, and so does Spark 3.5, which contains it

# For a JVM that is short-lived or mostly idle.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")

USUAL_HOMES = (
    "/usr/lib/jvm/*",
    "/usr/lib64/jvm/*",
    "/usr/java/*",
    "/opt/java/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "~/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "/opt/homebrew/opt/openjdk*",
    "/usr/local/opt/openjdk*",
    "~/.sdkman/candidates/java/*",
    "~/.jdks/*",
)

_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install openjdk-17-jre-headless",
    "dnf": "sudo dnf install java-21-openjdk-headless",
    "zypper": "sudo zypper install java-21-openjdk-headless",
    "pacman": "sudo pacman -S jre21-openjdk-headless",
    "apk": "sudo apk add openjdk21-jre-headless",
}


@dataclass(frozen=True)
class Java:
    home: Path
    version: int

    @property
    def program(self) -> Path:
        return self.home / "bin" / "java"


class _Unsuitable(Exception):
    """A Java installation cannot be used. The message says why."""


def find_java(account: Account = CALLER, versions: range = FOR_HADOOP) -> Java:
    """Returns the first suitable Java that `account` can run, from JAVA_HOME, PATH or the usual folders."""
    rejected = []
    for program in dict.fromkeys(Path(os.path.realpath(candidate)) for candidate in _candidates()):
        try:
            return _examine(program, account, versions)
        except _Unsuitable as reason:
            rejected.append(f"{program} {reason}")
    found = "; ".join(rejected) or "none is installed"
    raise UsageError(
        f"cannot find Java {versions[0]} to {versions[-1]}: {found}. "
        f"Install it with `{_install_command()}`, or set JAVA_HOME to one."
    )


def environment() -> dict[str, str]:
    """Returns a JVM's environment: UTF-8 file names, and none of the caller's secrets or Java options."""
    kept = {name: os.environ[name] for name in ("TZ", "LD_LIBRARY_PATH") if name in os.environ}
    return {"PATH": os.defpath, "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8", **kept}


def _candidates() -> Iterator[str]:
    if named := os.environ.get("JAVA_HOME"):
        yield os.path.join(named, "bin", "java")
    if on_path := shutil.which("java"):
        yield on_path
    for pattern in USUAL_HOMES:
        yield from sorted(glob(os.path.expanduser(f"{pattern}/bin/java")))


def _examine(program: Path, account: Account, versions: range) -> Java:
    """Runs the program to get its version and home, since it may be a version manager's shim."""
    try:
        output = subprocess.run(
            [program, "-Xmx32m", "-XshowSettings:properties", "-version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=30,
            cwd="/",
            env=environment(),
            **account.popen_options(),
        ).stderr
    except PermissionError as error:
        raise _Unsuitable(f"cannot be run by {account.name}") from error
    except FileNotFoundError as error:
        raise _Unsuitable("does not exist") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _Unsuitable("does not run") from error
    version = re.search(r"java\.specification\.version = (?:1\.)?(\d+)", output)
    home = re.search(r"java\.home = (.+)", output)
    if not (version and home):
        raise _Unsuitable("does not run")
    if int(version[1]) not in versions:
        raise _Unsuitable(f"is Java {version[1]}")
    return Java(Path(home[1]), int(version[1]))


def _install_command() -> str:
    if sys.platform == "darwin":
        return "brew install openjdk@21"
    known = (command for tool, command in _INSTALL_COMMANDS.items() if shutil.which(tool))
    command = next(known, _INSTALL_COMMANDS["apt-get"])
    return command.removeprefix("sudo ") if os.geteuid() == 0 else command
