import hashlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from docbarge import home
from docbarge.errors import DocbargeError, UsageError
from docbarge.jvm import maven
from docbarge.report import Progress, Reporter

CONTENT = random.Random(1).randbytes(300_000)
JAR = maven.Artifact("org.example", "tool", "1.0", "jar", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())

# The status, the length announced, and the body.
WHOLE = (200, len(CONTENT), CONTENT)
BROKEN_OFF = (200, len(CONTENT), CONTENT[:200_000])
SHORT = (200, 1000, CONTENT[:1000])
CORRUPT = (200, len(CONTENT), CONTENT[::-1])
LONG = (200, len(CONTENT) + 1, CONTENT + b"!")
MISSING = (404, 0, b"")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        answers = self.server.answers
        status, length, body = answers.pop(0) if len(answers) > 1 else answers[0]
        self.server.asked.append(self.path)
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Meter(Reporter, Progress):
    done = 0
    total = None

    @contextmanager
    def step(self, name, unit=None, total=None, total_work=None):
        self.total = total
        yield self

    def advance(self, amount=1, **others):
        self.done += amount


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(home, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(maven, "_PAUSES", (0, 0, 0))
    return tmp_path / "cache"


@pytest.fixture
def mirror(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked = [WHOLE], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DOCBARGE_MAVEN_MIRROR", f"http://me:hunter2@127.0.0.1:{server.server_port}/m2/")
        yield server
        server.shutdown()


def fetch(reporter=None):
    return maven.fetch([JAR], "a tool", reporter or Reporter())[0]


def test_an_artifact_is_downloaded_once_into_maven_layout(mirror, cache):
    assert fetch() == fetch() == cache / "maven/org/example/tool/1.0/tool-1.0.jar"
    assert fetch().read_bytes() == CONTENT
    assert mirror.asked == ["/m2/org/example/tool/1.0/tool-1.0.jar"]


def test_fetches_at_the_same_time_share_one_download(mirror):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: fetch().read_bytes(), range(8))) == {CONTENT}
    assert len(mirror.asked) == 1


def test_a_broken_download_is_tried_again_and_counted_once(mirror):
    mirror.answers = [BROKEN_OFF, CORRUPT, WHOLE]
    meter = Meter()
    assert fetch(meter).read_bytes() == CONTENT
    assert meter.done == meter.total == len(CONTENT)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (BROKEN_OFF, "the connection broke"),
        (SHORT, "ended after 1000 of 300000 bytes"),
        (CORRUPT, "not the pinned"),
        (LONG, "longer than"),
        (MISSING, "answered 404"),
    ],
)
def test_a_download_that_keeps_failing_says_why_and_leaves_nothing(mirror, cache, answer, reason):
    mirror.answers = [answer]
    with pytest.raises(DocbargeError, match=f"{reason}.*DOCBARGE_MAVEN_MIRROR") as raised:
        fetch()
    assert "hunter2" not in str(raised.value)
    assert not list(cache.rglob("tool-*"))


def test_a_mirror_that_is_down_is_named(mirror):
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(DocbargeError, match=f":{mirror.server_port}/m2/.*Connection refused"):
        fetch()


def test_an_interrupted_download_leaves_nothing(mirror, cache):
    class Interrupting(Meter):
        def advance(self, amount=1, **others):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(Interrupting())
    assert not list(cache.rglob("tool-*"))


def test_a_damaged_cached_file_is_replaced(mirror):
    fetch().write_bytes(CONTENT[::-1])
    assert fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("place", [JAR.path, JAR.file_name])
@pytest.mark.parametrize("as_url", [False, True])
def test_a_folder_serves_as_mirror(tmp_path, monkeypatch, place, as_url):
    folder = tmp_path / "my mirror"
    (folder / place).parent.mkdir(parents=True)
    (folder / place).write_bytes(CONTENT)
    monkeypatch.setenv("DOCBARGE_MAVEN_MIRROR", folder.as_uri() if as_url else str(folder))
    assert fetch().read_bytes() == CONTENT


def test_a_mirror_that_is_no_url_and_no_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCBARGE_MAVEN_MIRROR", str(tmp_path / "absent"))
    with pytest.raises(UsageError, match="neither"):
        fetch()


def test_a_cache_that_cannot_be_made_is_named(mirror, cache):
    cache.touch()
    with pytest.raises(DocbargeError, match="cannot keep downloads in"):
        fetch()


def test_a_lock_file_may_give_a_classifier(tmp_path):
    (tmp_path / "a.lock").write_text("# comment\n\norg.example:tool:1.0:jar:tests 12 abc\n")
    [artifact] = maven.read_lock(tmp_path / "a.lock")
    assert artifact.path == "org/example/tool/1.0/tool-1.0-tests.jar"
    assert (artifact.size, artifact.sha256) == (12, "abc")
