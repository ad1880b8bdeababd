"""Who gets an answer, and which files can be had."""

import gzip
import subprocess
from email.message import EmailMessage

import psutil
import pytest
from playwright.sync_api import expect

from docbarge.model.records import decode, make_id
from tests.integration.web.serving import serving
from tests.making import record_line, write_pdf, write_zip
from tests.programs import require
from tests.running import run

pytestmark = pytest.mark.usefixtures("server")


def original(site, path, arguments=""):
    return site.get(f"/original/{make_id(str(path).encode())}{arguments}")


def test_only_this_machine_with_the_token_and_its_own_name_is_answered(index):
    run("index", "-", "--index", index, stdin=record_line("/a", "sealed words"))
    with serving(index) as site:
        listening = [
            c.laddr
            for child in psutil.Process().children()
            for c in child.net_connections()
            if c.status == "LISTEN"
        ]
        assert [one.ip for one in listening if site.origin.endswith(f":{one.port}")] == ["127.0.0.1"]
        for path in (
            "/",
            "/?token=",
            "/?token=wr%C3%B6ng",
            "/overview",
            f"/document/{make_id(b'/a')}",
            "/original/x",
        ):
            refused = site.get(path, token=False)
            assert (refused.status, b"sealed" in refused.data) == (403, False)
        for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:80"):
            refused = site.get("/", Host=host)
            assert (refused.status, site.token.encode() in refused.data) == (421, False)
        reply = site.get("/", Host="localhost:9")
        assert b"sealed" in reply.data
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_a_copied_address_works_from_another_site_and_no_other_port_gets_the_token(index, page):
    run("index", "-", "--index", index, stdin=record_line("/a", "sealed words"))
    with serving(index) as site, serving(index) as neighbour:
        page.goto(site.url)
        page.locator("a.hit").click()
        expect(page.locator("main")).to_contain_text("sealed")
        copied = page.url
        assert site.token not in copied

        with page.expect_request(f"{neighbour.origin}/") as asked:
            page.goto(neighbour.origin)
        expect(page.locator("h1")).to_have_text("This page needs its token")
        assert site.token not in str(
            [asked.value.all_headers(), page.evaluate("Object.values(localStorage)")]
        )

        page.goto(f'data:text/html,<a href="{copied.partition("#")[0]}">a link in a ticket</a>')
        page.get_by_role("link").click()
        expect(page.locator("main")).to_contain_text("sealed")


def test_an_originals_address_opens_only_that_file(archive, index, page):
    for name in ("a", "b"):
        (archive / f"{name}.txt").write_text(f"words of {name}")
    run("ingest", archive, "--index", index)
    a, b = (make_id(bytes(archive / f"{name}.txt")) for name in "ab")
    with serving(index) as site:
        page.goto(f"{site.origin}/document/{a}?token={site.token}")
        link = page.get_by_role("link", name="Open original").get_attribute("href")
        assert site.token not in link
        assert site.get(link, token=False).data == b"words of a"
        for other in (link.replace(a, b), link.replace("original", "document")):
            assert site.get(other, token=False).status == 403


def test_odd_addresses_get_a_page(index):
    run("index", "-", "--index", index, stdin=record_line("/a", "word " * 9000))
    document = f"/document/{make_id(b'/a')}"
    expected = {
        "/?q=%22a%20(%FF&page=-1&sort=x&year=19%3B&type=%00": 200,
        "/?page=99999999999999&folder=%22%5B%23%40~%3C%5C%F0%9F%98%80": 200,
        f"/?folder=/{'.' * 3000}&year=0000": 200,
        "/?q=" + "+".join(map(str, range(99))): 400,
        "/?year=0000": 200,
        f"{document}?page=999&match=%C2%B2": 200,
        f"{document}?q=word&match=99999": 200,
        "/overview?after=nothing": 200,
        "/document/a%2Fb": 404,
        "/static/../pages.py": 404,
    }
    with serving(index) as site:
        assert {path: site.get(path).status for path in expected} == expected
        assert b'value="3"' in site.get(f"{document}?q=word&match=9000").data
    with serving("absent") as site:
        assert b"no index absent" in site.get("/").data


def test_originals_come_only_from_under_a_root_and_through_no_link_that_leads_out(archive, index, tmp_path):
    (secret := tmp_path / "archive-2/secret.txt").parent.mkdir()
    secret.write_text("sealed")
    for name in ("kept.txt", "swapped.txt", "folder/secret.txt", "inner.txt"):
        (archive / name).parent.mkdir(exist_ok=True)
        (archive / name).write_text("open")
    run("ingest", archive, "--index", index)
    for name, target in (("swapped.txt", secret), ("folder", secret.parent), ("inner.txt", "kept.txt")):
        (archive / name).rename(tmp_path / name)
        (archive / name).symlink_to(target)
    forged = [secret, f"{archive}/../archive-2/secret.txt"]
    lines = [record_line(str(path), root=str(archive), type="text/plain") for path in forged]
    lines.append(record_line(f"{archive}/alias", root=str(archive), exact_path=str(secret)))
    run("index", "-", "--index", index, "--restricted", "include", stdin=b"".join(lines))
    with serving(index) as site:
        assert (
            original(site, archive / "kept.txt").data == original(site, archive / "inner.txt").data == b"open"
        )
        for path in (*forged, *(archive / name for name in ("swapped.txt", "folder/secret.txt", "alias"))):
            refused = original(site, path)
            assert (refused.status, b"sealed" in refused.data) == (404, False)
    with serving(index, "--root", secret.parent) as site:
        assert (
            original(site, secret).data
            == original(site, archive / "swapped.txt", "?changed=1").data
            == b"sealed"
        )


def test_another_machine_opens_originals_only_from_the_root_that_it_names(
    archive, index, tmp_path, monkeypatch
):
    pdf = write_pdf(archive / "a.pdf").read_bytes()
    run("ingest", archive, "--index", index, "--path-prefix", "/share")
    with serving(index) as site:
        part = site.get(f"/original/{make_id(b'/share/a.pdf')}", Range="bytes=0-4")
        assert (part.status, part.data) == (206, b"%PDF-")
    monkeypatch.setenv("DOCBARGE_HOME", str(tmp_path / "elsewhere"))
    with serving(index) as site:
        assert b"--root" in original(site, "/share/a.pdf").data
    with serving(index, "--root", f"/share={archive}") as site:
        assert original(site, "/share/a.pdf").data == pdf


def test_each_member_opens_as_itself_however_deep_it_lies(archive, records, index, tmp_path):
    (message := EmailMessage())["From"], message["Message-ID"] = "port@example.org", "<1@example.org>"
    inner = write_zip(tmp_path / "inner.zip", [("twice.txt", "first"), ("twice.txt", "second")])
    message.add_attachment(inner.read_bytes(), "application", "zip", filename="inner.zip")
    (archive / "post.mbox.gz").write_bytes(
        gzip.compress(b"From - Mon Mar  4 12:00:00 2019\n" + bytes(message))
    )
    (tmp_path / "keys").write_text("gunwale77")
    (tmp_path / "x.txt").write_text("third")
    subprocess.run(
        [require("7z"), "a", "-pgunwale77", archive / "a.7z", tmp_path / "x.txt"], check=True, timeout=60
    )
    run("ingest", archive, "--index", index, "--records", records, "--passwords", tmp_path / "keys")
    found = [decode(line) for part in records.glob("part-*") for line in part.read_bytes().splitlines()]
    with serving(index) as site:
        opened = {
            one.text: site.get(f"/original/{one.meta['id']}").data for one in found if one.path[-3:] == "txt"
        }
    assert opened == {word: word.encode() for word in ("first", "second", "third")}


def test_a_three_column_original_opens_and_keeps_its_charset(archive, index):
    (archive / "archive").write_bytes("Gebühren".encode("cp1252"))
    (archive / "a.txt").write_bytes("Gebühren".encode("cp1252"))
    run("index", "-", "--index", index, stdin=f"{archive}\tarchive\tx\n{archive}\ta.txt\tx\n".encode())
    with serving(index, "--root", archive) as site:
        assert original(site, f"{archive}\tarchive").data == b"Geb\xfchren"
        assert original(site, f"{archive}\ta.txt").headers["Content-Type"] == "text/plain"


def test_a_hit_in_a_text_without_pages_leads_to_its_snippet(index):
    run("index", "-", "--index", index, stdin=record_line("/a", "tax " + "word " * 9000 + "tax duty"))
    with serving(index) as site:
        assert b"match=2#here" in site.get("/?q=tax+duty").data


def test_another_programs_index_can_be_searched_and_read(server, index):
    source = {"path": "/x", "title": ["a", "b"], "text": "foreign words", "type": 7, "status": {"a": 1}}
    server.request("PUT", f"/{index}/_doc/a%2Fb?refresh=true", source)
    with serving(index) as site:
        for path in ("/?q=words&sort=newest", "/document/a%2Fb?q=words"):
            assert b"words</mark>" in site.get(path).data
        assert b"has no filter type" in site.get("/?q=words&type=x").data
        assert b"did not make this index" in site.get("/overview").data
