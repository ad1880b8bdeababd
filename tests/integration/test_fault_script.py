"""The fault script's short form, and that its checks notice harm."""

import json
import subprocess
import sys

import pytest

from scripts.faults import evidence
from scripts.faults.findings import Finding
from tests.programs import require
from tests.running import CHECKOUT

A, B = b"/a\tt\tone\t{}\n", b"/b\tt\ttwo\t{}\n"


def folder_of(path, *parts):
    path.mkdir()
    for number, content in enumerate(parts):
        (path / f"part-{number}.tsv").write_bytes(content)
    return evidence.LocalFolder(path)


@pytest.mark.parametrize(
    ("parts", "harm"),
    [
        ([B, A], (0, 0, 0)),
        ([A], (1, 0, 0)),
        ([A + B, A], (0, 1, 0)),
        ([A + B + B.replace(b"/b", b"/gone")], (0, 1, 1)),
        ([A + B[:-1]], (1, 0, 1)),
    ],
    ids=["whole", "lost", "twice", "left over", "torn"],
)
def test_planted_harm_is_counted(tmp_path, parts, harm):
    fresh = evidence.records(folder_of(tmp_path / "fresh", A + B))
    folder = folder_of(tmp_path / "faulty", *parts)
    found = evidence.records(folder)
    assert (found.lost(fresh), found.surplus(fresh), evidence.torn(folder, {A, B})) == harm


def test_a_torn_staged_part_and_a_false_success_are_counted(tmp_path):
    folder = folder_of(tmp_path / "records", A)
    folder_of(folder.path / "_staged", B[:5])
    (folder.path / "_SUCCESS").write_text(json.dumps({"parts": {"part-0.tsv": len(A + B)}}))
    assert evidence.torn(folder, {A, B}) == 2


def test_a_fault_that_missed_its_run_does_not_pass():
    assert [Finding("fault", times=times, verified=[True]).passed for times in (0, 1)] == [False, True]


@pytest.mark.matrix
@pytest.mark.timeout(1200)
def test_no_fault_loses_doubles_or_tears_a_record():
    require("java")
    require("tesseract")
    command = [sys.executable, "-m", "scripts.faults", "--kills", "9"]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as script:
        try:
            table, _ = script.communicate(timeout=1100)
        finally:
            script.terminate()  # not KILL, which would leave its sandbox running
    assert script.returncode == 0, table
    assert table.count("| 0 | 0 | 0 | 0 | clean |") == 14, table
