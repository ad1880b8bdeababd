"""System programs that tests need."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import cache

import pytest

from docbarge.errors import UsageError
from docbarge.formats.ocr import tesseract
from docbarge.jvm.java import find_java


def require(program):
    """The program's path."""
    if not (path := shutil.which(program)):
        missing(program)
    if part := _missing_part(path, program):
        missing(part)
    return path


@cache
def _missing_part(_path, program):
    if program == "tesseract" and tesseract.install_advice("eng"):
        return "Tesseract's English"
    if program == "java":
        try:
            find_java()
        except UsageError:
            return "Java 17 to 21"
    return ""


def missing(what):
    """Skip on a user's machine, and fail in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed, and CI must not skip tests: add it to .ci/run")
    pytest.skip(f"{what} is not installed")


def run_to_end(command, timeout=120):
    """Whether the command succeeded. Nothing that it started is left running."""
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            return process.wait(timeout) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
