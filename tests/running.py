"""Running docbarge as a user does."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from docbarge.report import Reporter

CHECKOUT = Path(__file__).resolve().parents[1]
DOCBARGE = [sys.executable, "-m", "docbarge"]

# A suite that is started in the background ignores SIGINT, and its children would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


def run(*arguments, code=0, stdin=b"", env=None, program=DOCBARGE, timeout=240):
    command = [*program, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, timeout=timeout, env=os.environ | (env or {})
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*DOCBARGE, *map(str, arguments)], **pipes | options)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Listening(Reporter):
    def __init__(self):
        self.notes, self.problems = [], []

    def note(self, message):
        self.notes.append(message)

    def problem(self, message):
        self.problems.append(message)
