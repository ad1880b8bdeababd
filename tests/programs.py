"""System programs that tests need."""

import os
import shutil

import pytest


def require(program):
    """The program's path. Without it a test skips on a user's machine, and fails in CI."""
    if found := shutil.which(program):
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not installed, and CI must not skip tests: add it to .ci/run")
    pytest.skip(f"{program} is not installed")
