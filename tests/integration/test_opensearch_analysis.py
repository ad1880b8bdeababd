"""The sandbox's plugin gives the same words as the real analysis-common module, here OpenSearch's."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from docbarge.elastic.analysis import LANGUAGES, NAME_PARTS, WORDS, analysis
from docbarge.sandbox.ports import free_ports
from tests.integration.words import PLAIN, STEMMED
from tests.programs import require

pytestmark = pytest.mark.matrix


@pytest.fixture(scope="module")
def opensearch():
    """The address of a node of conda-forge's build."""
    require("opensearch")
    prefix = next(Path(one).parent for one in os.get_exec_path() if Path(one, "opensearch").exists())
    with tempfile.TemporaryDirectory() as folder:
        home, (port,) = Path(folder, "home"), free_ports([None])
        shutil.copytree(prefix / "libexec/opensearch", home)
        for name in ("plugins", "logs"):
            (home / name).mkdir(exist_ok=True)
        user = "nobody" if os.getuid() == 0 else None
        if user:
            subprocess.run(["chown", "-R", user, folder], check=True)
        settings = [
            "discovery.type=single-node",
            "network.host=127.0.0.1",
            f"http.port={port}",
            "transport.port=0",
        ]
        settings.append("cluster.routing.allocation.disk.threshold_enabled=false")
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_TMPDIR": folder,
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        command = ["bash", home / "bin/opensearch", *(f"-E{setting}" for setting in settings)]
        with subprocess.Popen(command, cwd=home, env=environment, user=user) as node:
            try:
                address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 240
                while not is_up(address):
                    assert node.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(1)
                yield address
            finally:
                node.kill()


def is_up(address):
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/_cluster/health", timeout=60).ok
    return False


def texts():
    cases = [*PLAIN, *(case for some in STEMMED.values() for case in some)]
    yield from (text[:500] for text, _, _ in cases)
    yield "AnnualXMLReport2023 İstanbul’da kitapları"
    draw = random.Random(1)
    for start in (*range(0x20, 0x3400, 0x200), 0xAC00, 0xFB00, 0xFE00, 0x1F500, 0x20000):
        yield "".join(chr(start + draw.randrange(0x1F0)) + draw.choice(["", "", " "]) for _ in range(200))


@pytest.mark.parametrize("language", LANGUAGES)
def test_words_positions_and_offsets_are_the_same(opensearch, server, index, language):
    def ask(method, path, body):
        reply = requests.request(method, opensearch + path, json=body, timeout=60)
        assert reply.ok, reply.text
        return reply.json()

    definitions = analysis(language)
    if language in ("estonian", "german"):  # Lucene 10 has newer stemmers for these
        definitions["filter"]["stem"]["language"] = "English"
    for request in (server.request, ask):
        request("PUT", f"/{index}", {"settings": {"analysis": definitions}})
    for analyzer in (WORDS, NAME_PARTS):
        body = {"analyzer": analyzer, "text": list(texts())}
        ours, theirs = (
            request("POST", f"/{index}/_analyze", body)["tokens"] for request in (server.request, ask)
        )
        assert len(ours) > 1000
        assert ours == theirs
    server.request("DELETE", f"/{index}")
