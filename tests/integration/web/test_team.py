"""The page behind Debian's nginx with the sample configuration, for two real users."""

import json
import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import bcrypt
import pytest
import trustme
import urllib3

from docbarge.api import Destination, ingest
from docbarge.model.records import make_id
from docbarge.sandbox.ports import free_port
from tests.accounts import accounts, as_user, give
from tests.making import write_pdf, write_zip
from tests.programs import require
from tests.running import CHECKOUT, run, start, wait_for

HEADER = ["--user-header", "X-Remote-User"]


@pytest.fixture
def archive(open_folder):
    (open_folder / "archive").mkdir()
    return open_folder / "archive"


@pytest.fixture(scope="module")
def names():
    with accounts(ann="staff hr", bob="staff") as names:
        yield names


@pytest.fixture
def share(archive, server, index, names):
    (archive / "personnel").mkdir()
    write_pdf(archive / "personnel/dismissal.pdf", "harbour dismissal")
    write_zip(archive / "personnel/pay.zip", {"salaries.txt": "harbour salaries"})
    (archive / "personnel/broken.pdf").write_text("%PDF-1.4")
    for name in ("news.txt", "personnel/copy.txt"):
        (archive / name).write_text("harbour news")
    give(archive, 0o755)
    give(archive / "personnel", 0o750, group=names["hr"])
    ingest(archive, Destination(index, restricted="include"))
    return archive


@contextmanager
def serving(index, *options):
    with start("serve", "--index", index, "--json", *HEADER, *options) as process:
        try:
            yield json.loads(process.stdout.readline() or process.stderr.read())["url"]
        finally:
            process.terminate()


@pytest.fixture
def folder():
    """A folder that nginx's workers can enter."""
    with tempfile.TemporaryDirectory() as folder:
        give(folder, 0o755)
        yield Path(folder)


@pytest.fixture
def get(share, index, names, folder):
    ca, port, logins = trustme.CA(), free_port(), [names["ann"], names["bob"], "stranger"]
    certificate = ca.issue_cert("127.0.0.1")
    certificate.private_key_pem.write_to_path(folder / "page.key")
    certificate.cert_chain_pems[0].write_to_path(folder / "page.crt")
    ca.cert_pem.write_to_path(folder / "ca.pem")
    hashed = bcrypt.hashpw(b"password", bcrypt.gensalt(4)).decode()
    (folder / "htpasswd").write_text("".join(f"{name}:{hashed}\n" for name in logins))
    sample = re.sub("/(etc|run)/docbarge", str(folder), (CHECKOUT / "cluster/nginx.conf").read_text())
    sample = sample.replace("listen 443", f"listen 127.0.0.1:{port}")
    (folder / "nginx.conf").write_text(
        f"daemon off; user www-data; pid {folder}/pid; events {{}} http {{ access_log off;\n{sample} }}"
    )
    client = urllib3.PoolManager(ca_certs=folder / "ca.pem", timeout=60, retries=False)

    def get(user, path, **headers):
        headers |= urllib3.make_headers(basic_auth=f"{names.get(user, user)}:password")
        return client.request("GET", f"https://127.0.0.1:{port}{path}", headers=headers)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        serving(index, "--socket", folder / "page.sock", "--socket-group", "www-data"),
        subprocess.Popen([require("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx,
    ):
        try:
            wait_for(listens)
            yield get
        finally:
            nginx.terminate()


def test_each_user_sees_only_their_own_files_in_every_view(get, share, names):
    hidden = make_id(bytes(share / "personnel/dismissal.pdf"))
    news = make_id(bytes(share / "news.txt"))
    for path in ("/", "/?q=harbour", "/?q=dismisal", "/results.csv", "/overview"):
        assert re.search(b"personnel|dismissal", get("ann", path).data), path
        page = get("bob", path, **{"X-Remote-User": names["ann"], "X_Remote_User": names["ann"]})
        assert page.status == 200
        assert not re.search(b"personnel|dismissal|salaries|more cop|PDF", page.data), path
    for kind in ("document", "original", "text", "picture"):
        assert [get(user, f"/{kind}/{hidden}").status for user in ("ann", "bob")] == [200, 404], kind
    assert (get("stranger", "/").status, get("mallory", "/").status) == (403, 401)

    assert get("bob", f"/original/{news}").data == b"harbour news"
    (share / "news.txt").unlink()
    (share / "news.txt").symlink_to("personnel/dismissal.pdf")
    assert [get(user, f"/original/{news}?changed=1").status for user in ("ann", "bob")] == [200, 404]


def test_no_other_user_can_open_the_socket(get, names, folder):
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect({str(folder / 'page.sock')!r})"
    for user, is_refused in ((names["bob"], True), ("www-data", False)):
        done = subprocess.run(
            ["/usr/bin/python3", "-c", connect], capture_output=True, timeout=30, **as_user(user)
        )
        assert (b"PermissionError" in done.stderr, bool(done.returncode)) == (is_refused, is_refused)


def test_on_a_port_the_header_counts_only_with_the_secret(share, index, names, monkeypatch):
    assert "DOCBARGE_PROXY_SECRET" in run("serve", *HEADER, code=2).stderr
    monkeypatch.setenv("DOCBARGE_PROXY_SECRET", secret := "sixteen or more letters")
    with serving(index, "--port", "0") as url:
        for user, given, status in ((names["ann"], secret, 200), (names["ann"], "", 403), ("", secret, 403)):
            headers = {"X-Remote-User": user, "X-Docbarge-Secret": given}
            reply = urllib3.request("GET", url, headers=headers, timeout=60)
            assert (reply.status, b"harbour" in reply.data) == (status, status == 200)
