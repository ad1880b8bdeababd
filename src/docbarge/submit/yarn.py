"""Asking YARN about an application, through the command line, which knows the cluster's security."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Hadoop names a job's files, and Spark its staging folder, before either submits.
APPLICATION = re.compile(r"\b(?:application|job)_(\d{13}_\d{4,})\b")
_TIMEOUT = 30


def hadoop_program(name: str) -> str | None:
    home = os.environ.get("HADOOP_HOME")
    return (home and shutil.which(name, path=os.path.join(home, "bin"))) or shutil.which(name)


@dataclass(frozen=True)
class Yarn:
    command: Sequence[str]  # runs as `yarn` does
    environment: Mapping[str, str]

    def kill(self, application: str) -> bool:
        return self._ask("-kill", application) is not None

    def why_waiting(self, application: str) -> str | None:
        """YARN's reason, perhaps empty, if the application has not been given its first container."""
        report = self._ask("-status", application) or ""
        if not re.search(r"^\s*State : (NEW|NEW_SAVING|SUBMITTED|ACCEPTED)$", report, re.MULTILINE):
            return None
        diagnostics = re.search(r"Diagnostics : (?:\[.*?\] )?(.*)", report)
        return diagnostics[1].strip() if diagnostics else ""

    def _ask(self, *arguments: str) -> str | None:
        try:
            return subprocess.run(
                [*self.command, "application", *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self.environment,
                timeout=_TIMEOUT,
                check=True,
                start_new_session=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return None
