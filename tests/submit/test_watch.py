import os

import pytest

from docbarge.errors import DocbargeError
from docbarge.report import SILENT
from docbarge.submit.watch import Launch, run_job
from docbarge.submit.yarn import Yarn


@pytest.fixture
def starts(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBARGE_HOME", str(tmp_path / "home"))
    return tmp_path / "starts"


def run(starts, failures, message):
    """Runs a launcher that fails with a message on its first starts. Spark cannot be made to."""
    script = f'echo >> "$1"; [ "$(wc -l < "$1")" -gt {failures} ] || {{ echo {message}; exit 1; }}'
    command = ["sh", "-c", script, "sh", str(starts)]
    run_job(Launch("Spark", command, os.environ, Yarn(["false"], {}), [], [], "race"), lambda: False, SILENT)


def test_a_start_that_fails_by_chance_is_repeated(starts):
    run(starts, 1, "a race")
    assert starts.read_text() == "\n\n"


@pytest.mark.parametrize(("message", "attempts"), [("a race", 2), ("no memory", 1)])
def test_a_lasting_failure_is_reported(starts, message, attempts):
    with pytest.raises(DocbargeError, match=message):
        run(starts, 9, message)
    assert starts.read_text() == "\n" * attempts
