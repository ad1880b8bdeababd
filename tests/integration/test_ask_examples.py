"""The examples on the page about questions, as they stand."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.integration.assistant import assistant
from tests.integration.web.serving import serving
from tests.running import CHECKOUT, run


@pytest.mark.matrix
def test_the_examples_run_and_print_what_the_page_shows(server, index, tmp_path, monkeypatch):
    page = re.sub(r"\bharbour\b", index, (CHECKOUT / "docs/ask.md").read_text())
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("DOCBARGE_API_TOKEN", "a-fixed-token-for-services")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.S)
    assert {kind for kind, _ in blocks} == {"console", "python", "json"}

    def check(printed, shown):
        assert re.match(".*".join(map(re.escape, map(str.strip, shown.split("…")))), printed.strip(), re.S), (
            printed
        )

    with serving(index) as site:
        for kind, block in blocks:
            if kind == "console":
                for command, shown in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", block):
                    check(
                        run(
                            "-c", command.replace("http://127.0.0.1:8470", site.origin), program=["sh"]
                        ).stdout,
                        shown,
                    )
            elif kind == "python":
                check(run("-c", block, program=[sys.executable]).stdout, block.rpartition("# ")[2])
            else:
                _, *options = json.loads(block)["mcpServers"]["docbarge"]["args"]
                with assistant(*options) as client:
                    assert client.call("overview")["documents"] == 4
