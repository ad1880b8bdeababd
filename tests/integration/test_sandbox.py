"""The sandbox with a real node. Starts are slow, so the tests share one, and each leaves it usable."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest
import requests
import trustme

from docbarge.errors import DocbargeError
from docbarge.report import Reporter
from docbarge.sandbox import cluster, ports
from docbarge.sandbox.elasticsearch import start
from docbarge.sandbox.paths import SandboxPaths
from tests.programs import require

SECRET = "the-callers-own-secret"


class Listener(Reporter):
    def __init__(self):
        self.heard = []
        self.note = self.problem = self.heard.append


def start_elsewhere(home):
    """Start the sandbox from another process, which prints the node's pid."""
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from docbarge.sandbox import cluster; print(cluster.start().pid)"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env={
            **os.environ,
            "DOCBARGE_HOME": str(home),
            "DOCBARGE_SANDBOX_HEAP": "512m",
            "DOCBARGE_ES_API_KEY": SECRET,
            "JAVA_TOOL_OPTIONS": "-XX:+NoSuchOption",
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        umask=0o077,
    )


def call(node, method, path, body=None, **options):
    with requests.Session() as session:
        session.trust_env = False
        options.setdefault("auth", (node.user, node.password))
        return session.request(method, node.url + path, json=body, timeout=60, **options)


def ask(*arguments, **options):
    response = call(*arguments, **options)
    assert response.ok, response.text
    return response.json()


def processes(home):
    return SandboxPaths.of(home).daemon("elasticsearch").processes()


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def launcher_of_half_started_node(home):
    """Waits until the launcher has started the node's own JVM, and returns the launcher."""

    def launcher():
        try:
            own = processes(home)
            parents = [p.parent() for p in own if "bootstrap.Elasticsearch" in p.cmdline()[-1]]
            return next((parent for parent in parents if parent in own), None)
        except (psutil.Error, IndexError):
            return None

    return wait_until(launcher)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    require("java")
    folder = tmp_path_factory.mktemp("sandbox") / "my dätä [1]"
    yield folder
    cluster.stop(folder, purge=True)


@pytest.fixture
def idle_home(tmp_path):
    require("java")
    yield tmp_path / "home"
    cluster.stop(tmp_path / "home", purge=True)


@pytest.fixture(scope="module")
def first_starts(home):
    """What two starts at once print. Reading their pipes to the end shows that the node holds neither."""
    return [starter.communicate(timeout=280) for starter in [start_elsewhere(home), start_elsewhere(home)]]


@pytest.fixture
def node(home, first_starts):
    return cluster.start(home, heap="512m")


def test_two_starts_at_once_give_one_node(home, first_starts):
    [process] = processes(home)
    assert first_starts == [(f"{process.pid}\n", "")] * 2
    assert cluster.start(home) == cluster.running(home)
    assert cluster.running(home).pid == process.pid


def test_the_root_endpoint_has_what_clients_read(node):
    root = ask(node, "GET", "/")
    assert (root["cluster_name"], root["tagline"]) == ("docbarge-sandbox", "You Know, for Search")
    assert root["version"] == {"number": node.version, "build_flavor": "default"}
    assert root["cluster_uuid"] == ask(node, "GET", "/_cluster/state/version")["cluster_uuid"] != "_na_"
    assert call(node, "HEAD", "/").headers["X-Elastic-Product"] == "Elasticsearch"


@pytest.mark.parametrize(
    ("analysis", "text", "tokens"),
    [
        ({"filter": ["asciifolding"]}, "café", ["cafe"]),
        ({"filter": [{"type": "asciifolding", "preserve_original": True}]}, "café", ["cafe", "café"]),
        ({"filter": ["snowball"]}, "running", ["run"]),
        ({"filter": [{"type": "snowball", "language": "german"}]}, "katzen", ["katz"]),
        ({"filter": ["unique"]}, "a b a", ["a", "b"]),
        ({"filter": [{"type": "pattern_capture", "patterns": [r"(\d+)"]}]}, "a12", ["a12", "12"]),
        (
            {"char_filter": [{"type": "pattern_replace", "pattern": "_", "replacement": " "}]},
            "a_1",
            ["a", "1"],
        ),
        ({"tokenizer": "uax_url_email"}, "to me@example.org", ["to", "me@example.org"]),
    ],
)
def test_the_plugin_adds_analysis_under_the_usual_names(node, analysis, text, tokens):
    answer = ask(node, "POST", "/_analyze", {"tokenizer": "standard", "text": text, **analysis})
    assert [token["token"] for token in answer["tokens"]] == tokens


def test_accents_are_folded_in_prefix_queries_too(node):
    analysis = {"analyzer": {"default": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"]}}}
    ask(node, "PUT", "/folded", {"settings": {"analysis": analysis}})
    ask(node, "PUT", "/folded/_doc/1?refresh", {"text": "Cafeteria"})
    assert ask(node, "GET", "/folded/_count?q=text:café*")["count"] == 1


def test_users_roles_and_api_keys_work_with_no_error_in_the_log(node):
    role = {"indices": [{"names": ["legal-*"], "privileges": ["all"]}]}
    ask(node, "PUT", "/_security/role/legal", role)
    ask(node, "PUT", "/_security/user/ann", {"password": "ann-password", "roles": ["legal"]})
    ann = ("ann", "ann-password")
    assert [call(node, "PUT", name, auth=ann).status_code for name in ("/legal-1", "/other")] == [200, 403]
    assert call(node, "GET", "/", auth=ann).status_code == 403
    key = ask(node, "POST", "/_security/api_key", {"name": "test"})["encoded"]
    assert call(node, "GET", "/", auth=None, headers={"Authorization": f"ApiKey {key}"}).ok
    assert "[ERROR" not in node.log.read_text()


def test_the_node_listens_on_loopback_and_needs_its_password(node):
    [info] = ask(node, "GET", "/_nodes/http,transport")["nodes"].values()
    addresses = info["http"]["bound_address"] + info["transport"]["bound_address"]
    assert {address.rpartition(":")[0] for address in addresses} == {"127.0.0.1"}
    assert call(node, "GET", "/", auth=None).status_code == 401
    variables = cluster.environment(node)
    login = (variables["DOCBARGE_ES_USER"], variables["DOCBARGE_ES_PASSWORD"])
    assert variables["DOCBARGE_ES_URL"] == node.url
    assert call(node, "GET", "/", auth=login).ok


def test_the_password_and_the_data_are_private(home, node):
    for path in [home / "sandbox/password", node.folder / "data", node.folder / "config", node.log]:
        assert path.stat().st_mode & 0o077 == 0, path
    shown = [repr(node), *psutil.Process(node.pid).cmdline(), node.log.read_text()]
    shown += [(node.folder / name).read_text() for name in ("start.log", "config/users")]
    assert node.password not in "".join(shown)


def test_the_node_is_detached_and_unprivileged(node):
    assert os.getsid(node.pid) != os.getsid(0)
    assert psutil.Process(node.pid).uids().real != 0


@pytest.mark.skipif(not psutil.LINUX, reason="reads /proc")
def test_the_node_inherits_no_secret(node):
    # In a container, even root may not read another user's environment.
    user = {"user": psutil.Process(node.pid).uids().real, "group": psutil.Process(node.pid).gids().real}
    variables = subprocess.check_output(["cat", f"/proc/{node.pid}/environ"], **user).decode()
    assert "PATH=" in variables
    assert SECRET not in variables


@pytest.mark.matrix
def test_after_kill_9_the_node_comes_back_with_its_data_and_address(home, node):
    ask(node, "PUT", "/kept/_doc/1", {"text": "still here"})
    nowhere = {"settings": {"index.routing.allocation.require._name": "nowhere"}}
    ask(node, "PUT", "/red?wait_for_active_shards=0", nowhere)
    os.kill(node.pid, signal.SIGKILL)
    listener = Listener()
    again = cluster.start(home, listener, heap="512m")
    assert ask(again, "GET", "/kept/_count")["count"] == 1
    assert again.pid != node.pid
    assert cluster.environment(again) == cluster.environment(node)
    assert ["cannot be searched" in message for message in listener.heard] == [True]
    ask(again, "DELETE", "/red")


@pytest.mark.matrix
def test_a_port_taken_at_the_last_moment_is_given_up(home, node, monkeypatch):
    ask(node, "PUT", "/moved/_doc/1", {"text": "still here"})
    assert cluster.stop(home)
    assert cluster.running(home) is None
    assert "stopped" in node.log.read_text()
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)

        def find_and_take(preferred):
            monkeypatch.undo()
            squatter.bind(("127.0.0.1", ports.free_port(*preferred)))
            squatter.listen()
            return [squatter.getsockname()[1]]

        monkeypatch.setattr(start, "free_ports", find_and_take)
        again = cluster.start(home, heap="512m")
        taken = squatter.getsockname()[1]
        assert urlsplit(again.url).port != taken
        assert ports.free_port(taken) != taken
    assert ask(again, "GET", "/moved/_count")["count"] == 1


@pytest.mark.matrix
def test_a_data_folder_made_anew_gets_a_new_node_with_the_settings_given(home, node, tmp_path):
    ask(node, "PUT", "/old/_doc/1", {"text": "left behind"})
    shutil.rmtree(home)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    fresh = cluster.start(
        home,
        settings={
            "xpack.security.http.ssl.enabled": "true",
            "xpack.security.http.ssl.key": "http.key",
            "xpack.security.http.ssl.certificate": "http.pem",
        },
        files={
            "http.key": certificate.private_key_pem.bytes(),
            "http.pem": certificate.cert_chain_pems[0].bytes(),
        },
        heap="512m",
    )
    assert [process.pid for process in processes(home)] == [fresh.pid]
    assert fresh.url.startswith("https://")
    assert call(fresh, "GET", "/old", verify=tmp_path / "ca.pem").status_code == 404

    files = SandboxPaths.of(home).files
    shutil.rmtree(home)
    assert cluster.stop(home, purge=True)
    assert not processes(home)
    assert not list(files.parent.glob(f"{files.name}*"))


@pytest.mark.matrix
def test_a_node_that_dies_at_start_shows_the_cause(idle_home):
    with pytest.raises(DocbargeError, match=r"unknown setting \[no.such\].*start.log"):
        cluster.start(idle_home, settings={"no.such": "setting"}, heap="512m")
    assert not processes(idle_home)


def test_an_interrupted_start_leaves_no_process(idle_home):
    starter = start_elsewhere(idle_home)
    launcher_of_half_started_node(idle_home)
    starter.send_signal(signal.SIGINT)
    assert starter.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    assert not processes(idle_home)


def test_a_killed_launcher_gives_a_message_and_leaves_no_process(idle_home):
    starter = start_elsewhere(idle_home)
    launcher_of_half_started_node(idle_home).kill()
    assert "stopped while starting: it was killed" in starter.communicate(timeout=60)[1]
    assert not processes(idle_home)


def test_the_node_of_a_killed_start_can_be_stopped(idle_home):
    starter = start_elsewhere(idle_home)
    launcher_of_half_started_node(idle_home)
    starter.kill()
    starter.communicate(timeout=60)
    assert cluster.running(idle_home) is None
    assert cluster.stop(idle_home)
    assert not processes(idle_home)
