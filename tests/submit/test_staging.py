import subprocess
import sys

from docbarge.report import SILENT
from docbarge.submit.staging import staging

KILLED = """
import os
from docbarge.report import SILENT
from docbarge.submit.staging import staging
with staging(SILENT) as staged:
    staged.write_bytes("secret", b"x")
    os._exit(0)
"""


def test_what_a_killed_run_staged_is_removed_and_a_live_runs_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with staging(SILENT) as live:
        live.write_bytes("live", b"x")
        subprocess.run([sys.executable, "-c", KILLED], check=True, timeout=60)
        assert list(tmp_path.rglob("secret"))
        with staging(SILENT):
            assert not list(tmp_path.rglob("secret"))
            assert live.read_bytes("live") == b"x"
    assert not list(tmp_path.rglob("live"))
