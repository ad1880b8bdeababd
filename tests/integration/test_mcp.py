import io
import json

from docbarge.api import index_records, ingest
from tests.integration.assistant import assistant
from tests.making import record_line, write_pdf
from tests.running import run


def test_the_sdks_client_calls_each_tool(server, archive, index):
    write_pdf(
        lease := archive / "lease.pdf", "The rent is due.", "The notice period\nis three months.", "Signed."
    )
    ingest(archive, index)
    long = " ".join(f"entry{number}" for number in range(120_000))
    lines = [record_line("/log", long), *(record_line(f"/{n}", f"harbour {n}") for n in range(40))]
    index_records(io.BytesIO(b"".join(lines)), index)
    with assistant("--index", index) as client:
        assert {one.name: one.annotations.read_only_hint for one in client.tools()} == dict.fromkeys(
            ["search", "ask", "read", "overview"], True
        )
        (hit,) = client.call("search", query='"notice period"')["hits"]
        passage = client.call("ask", question="How long is the notice?")["passages"][0]
        (page,) = client.call("read", id=passage["id"], page=passage["page"])["pages"]
        assert hit["citation"] == passage["citation"] == page["citation"] == f"{lease}, page 2"
        assert page["text"] == passage["text"] == "The notice period\nis three months."
        assert [
            one["page"] for one in client.call("read", path=str(lease), page=2, last_page=9)["pages"]
        ] == [2, 3]
        assert client.call("overview")["documents"] == 42

        assert len(client.call("search", query="harbour", size=1000)["hits"]) == 25
        assert len(client.call("ask", question="harbour", size=1000)["passages"]) == 15
        read, start = "", 950_000  # across the end of the first section
        while len(read) < 60_000:
            excerpt = client.call("read", path="/log", start=start)
            assert len(json.dumps(excerpt)) < 17_000
            read, start = read + excerpt["pages"][0]["text"], excerpt["next_start"]
        assert read == long[950_000:start]
        assert client.call("read", path="/log", start=len(long) - 5)["next_start"] is None

        assert "Its last is 3" in client.call("read", id=hit["id"], page=4)
        assert "no such document" in client.call("read", id="unknown")
        assert "is empty" in client.call("ask", question="")


def test_an_unknown_user_stops_it_at_once():
    assert "has no user" in run("mcp", "--as", "no-such-user", code=2).stderr
