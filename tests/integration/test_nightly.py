"""The systemd units in cluster/."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.making import write_pdf
from tests.programs import require
from tests.running import CHECKOUT, run


@pytest.fixture
def service(archive, tmp_path):
    """The unit, with this test's paths in it."""
    text = (CHECKOUT / "cluster/docbarge.service").read_text()
    paths = {
        "/opt/docbarge/bin": Path(sys.executable).parent,
        "/srv/archive": archive,
        "/etc/docbarge/": f"{CHECKOUT}/cluster/",
        "/var/lib/docbarge-nightly": tmp_path,
    }
    for written, here in paths.items():
        text = text.replace(written, str(here))
    (tmp_path / "docbarge.service").write_text(text)
    return tmp_path / "docbarge.service"


def test_systemd_accepts_the_units(service):
    timer = service.with_suffix(".timer")
    timer.write_text((CHECKOUT / "cluster/docbarge.timer").read_text())
    said = run("verify", "--man=no", service, timer, program=[require("systemd-analyze")]).stderr
    assert "docbarge." not in said


@pytest.mark.usefixtures("server")
def test_the_services_commands_load_and_verify(service, archive, tmp_path, index):
    write_pdf(archive / "a.pdf")
    for line in service.read_text().splitlines():
        if line.startswith("ExecStart="):
            run(*shlex.split(line)[1:], "--index", index)
    assert f'"{archive}/a.pdf","ok"' in (tmp_path / "report.csv").read_text()


@pytest.mark.usefixtures("server")
def test_a_time_limit_indexes_what_was_read_and_exits_3(archive, index, documents):
    for name in "ab":
        write_pdf(archive / f"{name}.pdf")
    assert (
        "left 1 file to read" in run("ingest", archive, "--index", index, "--time-limit", "0m", code=3).stdout
    )
    assert len(documents(index)) == 1
    run("ingest", archive, "--index", index, "--time-limit", "0m")
    assert "not a time such as" in run("ingest", archive, "--time-limit", "soon", code=2).stderr
