"""Queries and kills YARN applications through the `yarn` command, which handles the cluster's security."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# The id appears in the log even before submission, in the names of Hadoop's job files and of Spark's staging
# folder.
APPLICATION = re.compile(r"\b(?:application|job)_(\d{13}_\d{4,})\b")
_TIMEOUT = 30


def hadoop_program(name: str) -> str | None:
    home = os.environ.get("HADOOP_HOME")
    return (home and shutil.which(name, path=os.path.join(home, "bin"))) or shutil.which(name)


@dataclass(frozen=True)
class Yarn:
    command: Sequence[str]  # `yarn`, or an equivalent command
    environment: Mapping[str, str]

    def kill(self, application: str) -> bool:
        return self._ask("-kill", application) is not None

    def why_waiting(self, application: str) -> str | None:
        """Returns YARN's reason (possibly empty) if the application has no container yet, or else None."""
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
