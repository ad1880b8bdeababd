"""The commands that need no server."""

import gzip
import os
import pty
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from tests.making import read_records, write_heavy_pdf, write_pdf
from tests.running import CHECKOUT, run, run_json, start, wait_for


def test_help_imports_nothing_heavy():
    imports = run("-X", "importtime", "-m", "docbarge", "--help", program=[sys.executable]).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in imported
    assert not imported & {"elasticsearch", "urllib3", "requests", "rich", "pypdfium2", "pdfminer", "psutil"}


def test_the_summary_adds_up_and_its_command_lists_every_failure(archive, tmp_path):
    write_pdf(archive / "good.pdf")
    (archive / ".hidden").write_text("x")
    (archive / "tune.mp3").write_bytes(b"ID3\x03" + bytes(50))
    for number in range(7):
        (archive / f"bad{number}.pdf").write_text("not a PDF")
    said = run("extract", archive, tmp_path / "my records", code=1).stdout
    assert "9 files in" in said
    assert "by status: 1 ok, 1 unsupported, 7 failed" in said
    assert "not documents: 1 audio/mpeg" in said
    assert "left out: hidden (1)" in said
    assert said.count(": failed: corrupt") == 5
    listed = run(*shlex.split(said.rpartition("List them all: docbarge")[2])).stdout.splitlines()
    assert sorted(line.split(": ")[0] for line in listed) == [f"{archive}/bad{n}.pdf" for n in range(7)]


def test_a_few_corrupt_files_do_not_fail_a_run_unless_it_is_strict(archive, records):
    for number in range(4):
        write_pdf(archive / f"{number}.pdf")
    (archive / "bad.pdf").write_text("not a PDF")
    assert run_json("extract", archive, records)["statuses"] == {"ok": 4, "failed": 1}
    run("extract", archive, records, "--max-unread", "0", code=1)


def test_standard_output_holds_records_only(archive, records):
    write_pdf(archive / "a.pdf", "one\ntwo", "three", title="Tide tables")
    run("extract", archive, records)
    assert run("extract", archive, "-").stdout == next(records.glob("part-*")).read_text()
    plain = f"{archive}\ta.pdf\tone  two  three\n"
    assert run("extract", archive, "-", "--plain").stdout == plain
    assert run(archive, program=[sys.executable, CHECKOUT / "loaders/load_pdf_files.py"]).stdout == plain


def test_plain_writes_one_private_file_and_replaces_only_records(archive, tmp_path):
    write_pdf(archive / "a.pdf", "words")
    (table := tmp_path / "people.tsv").write_text("name\tage\tcity\n")
    for _ in range(2):
        run("extract", archive, tmp_path / "out.tsv.gz", "--plain")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode() == f"{archive}\ta.pdf\twords\n"
    assert (tmp_path / "out.tsv.gz").stat().st_mode & 0o077 == 0
    assert "does not hold this archive" in run("extract", archive, table, "--plain", code=2).stderr


def test_inspect_shows_the_document(archive):
    pdf = write_pdf(archive / "a.pdf", "one", "two", title="Tide tables")
    fields = run_json("inspect", pdf)
    assert (fields["title"], fields["text"], fields["page_starts"]) == ("Tide tables", "one  two", [0, 5])
    assert "Tide tables" in run("inspect", pdf, "--pdf-engine", "pdfminer").stdout
    assert "does not exist" in run("inspect", archive / "b.pdf", code=2).stderr


def test_escape_codes_in_names_are_shown_as_text(archive, records):
    (archive / "a\x1b]0;x\x07\x9b.pdf").write_text("not a PDF")
    for done in (run("extract", archive, records, code=1), run("extract", archive, "-", code=1)):
        assert r"a\x1b]0;x\x07\x9b.pdf" in done.stdout
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b")


def test_a_closed_pipe_is_quiet(archive):
    for number in range(30):
        write_pdf(archive / f"{number}.pdf", *["many words " * 500] * 3)
    with start("extract", archive, "-") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 141)


@pytest.mark.parametrize(
    ("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_signal_leaves_no_traceback_no_worker_and_no_lock(archive, records, sent, code):
    write_heavy_pdf(archive / "heavy.pdf")
    write_pdf(archive / "light.pdf")
    with start("extract", archive, records, "--workers", "2", "--max-memory", "20000") as process:
        parent = psutil.Process(process.pid)
        wait_for(lambda: any(child.memory_info().rss > 150e6 for child in parent.children()))
        workers = parent.children()
        process.send_signal(sent)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == code

    def alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, workers)), 10)
    run("extract", archive, records, "--exclude", "heavy.pdf")


def test_a_terminal_gets_a_bar_and_a_pipe_plain_lines(archive, tmp_path):
    for number in range(3):
        write_pdf(archive / f"{number}.pdf")
    piped = run("extract", archive, tmp_path / "piped").stderr
    assert "Reading: 3/3 files" in piped
    assert not set(piped) & set("\x1b\r")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "NO_COLOR": ""}
    with start("extract", archive, tmp_path / "shown", stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = subprocess.run(["cat"], stdin=screen, capture_output=True, timeout=60).stdout.decode()
        os.close(screen)
        assert process.wait(60) == 0
    assert "━" in shown
    assert "3/3 files" in shown
    assert "0 failed" in shown


def test_options_come_from_a_config_file_as_windows_saves_it(archive, records, tmp_path):
    for name in "abc":
        write_pdf(archive / f"{name}.pdf")
    config = tmp_path / "docbarge.toml"
    config.write_bytes(
        b'\xef\xbb\xbfexclude = "a.pdf"\r\nmax_unread = 5\r\nindex = "other"\r\nhidden = true\r\n'
    )
    run("extract", archive, records, "--config", config)
    assert sorted(read_records(records)) == ["b.pdf", "c.pdf"]
    run("extract", archive, records, "--config", config, "--exclude", "b.pdf")
    assert sorted(read_records(records)) == ["c.pdf"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-16", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")])
def test_a_config_file_may_be_saved_in_any_usual_way(archive, tmp_path, encoding, end):
    (tmp_path / "c.toml").write_bytes(f'[set]{end}office = "Zürich"{end}'.encode(encoding))
    found = run_json("inspect", write_pdf(archive / "a.pdf"), "--config", tmp_path / "c.toml")
    assert found["fields"] == {"office": "Zürich"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('exlude = ["a"]', "Did you mean 'exclude'"),
        ('es-password = "hunter2"', "DOCBARGE_ES_"),
        ("workers = 0", "--workers"),
        ("workers = [1]", "takes one value"),
        ("exclude = a", "not valid TOML"),
    ],
)
def test_a_wrong_config_file_is_refused(archive, records, tmp_path, content, message):
    (tmp_path / "c.toml").write_text(content)
    said = run("extract", archive, records, "--config", tmp_path / "c.toml", code=2).stderr
    assert message in said
    assert "hunter2" not in said
