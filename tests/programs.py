"""System programs that tests need."""

import os
import shutil

import pytest


def require(program):
    """The program's path."""
    return shutil.which(program) or missing(program)


def missing(what):
    """Skip on a user's machine, and fail in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed, and CI must not skip tests: add it to .ci/run")
    pytest.skip(f"{what} is not installed")
