"""Archives and records in S3: every command, what buckets really hold, and faults."""

import gzip
import io
import itertools
import json
import pickle
import random
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import pytest

from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.run import extract
from docbarge.extract.settings.options import Limits
from docbarge.storage.places import open_store
from docbarge.storage.s3 import lock
from docbarge.storage.s3 import store as s3_store
from tests import s3
from tests.integration.web.serving import serving
from tests.making import read_records, write_pdf, write_zip
from tests.running import Listening, run, run_json

pytestmark = pytest.mark.matrix
on_both = pytest.mark.parametrize("kind", s3.KINDS)


@pytest.fixture
def kind():
    return "minio"


@pytest.fixture
def place(use_s3, kind):
    return use_s3(kind)


@pytest.fixture
def put(place, endpoint_of, kind):
    """Writes objects as another program would."""
    client, prefix = s3.client(endpoint_of(kind)), open_store(place).prefix

    def write(objects):
        for key, content in objects.items():
            client.put_object(Bucket=s3.BUCKET, Key=f"{prefix}/{key}", Body=content)

    return write


@pytest.fixture
def through(place, endpoint_of, kind):
    @contextmanager
    def proxied(decide, attempts=2):
        with s3.proxy(endpoint_of(kind), decide) as endpoint, pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            patch.setenv("AWS_MAX_ATTEMPTS", str(attempts))
            yield

    return proxied


@pytest.fixture
def loaded(place, put, records):
    put({f"{folder}/{n}.txt": f"{folder} {n}" for folder in "abcde" for n in range(2)})
    extract(place, records)
    return read_records(records)


@on_both
def test_every_command_takes_s3(server, place, put, index, tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", "harbour dues").read_bytes()
    zipped = write_zip(tmp_path / "b.zip", {"in.txt": "harbour pilot"}).read_bytes()
    put({"archive/deep/a b+ü%.pdf": pdf, "archive/b.zip": zipped, "archive/gone.txt": "soon gone"})
    archive, records = f"{place}/archive/", f"{place}/records"
    assert run_json("ingest", archive, "--records", records, "--index", index)["index"]["sent"] == 4
    run("verify", records, "--index", index, "--deep")
    assert run_json("search", f'folders:"{place}/archive/deep"', "--index", index)["total"] == 1
    assert run_json("search", "harbour", "--index", index, "--as", "nobody")["total"] == 0

    run("export", "harbour", "--index", index, "--files", tmp_path / "out")
    exported = {file.name: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()}
    assert (exported["a b+ü%.pdf"], exported["in.txt"]) == (pdf, b"harbour pilot")
    (hit,) = run_json("search", "dues", "--index", index)["hits"]
    with serving(index) as site:
        assert site.get(f"/original/{hit['id']}").data == pdf

    open_store(archive).delete("gone.txt")
    assert "orphaned" in run("verify", records, "--index", index, code=1).stdout
    run("extract", archive, records)
    assert run_json("index", records, "--index", index)["deleted"] == 1
    run("extract", archive, f"{place}/plain.tsv", "--plain")
    assert run_json("index", f"{place}/plain.tsv", "--index", f"{index}-plain")["sent"] == 3
    assert run_json("forget", archive, "--index", index)["deleted"] == 3


@on_both
def test_listings_are_paged_and_unchanged_objects_are_only_listed(place, put, records, through):
    put({f"many/{n}.bin": b"\0" for n in range(1100)} | {"many-b": "x", "many.txt": "x", "many/x/y.txt": "x"})
    assert extract(place, records).files == 1103
    seen = []
    with through(seen.append):
        assert extract(place, records).unchanged == 1103
    assert {request.is_listing for request in seen} == {True}
    assert any(request.parameter("continuation-token") for request in seen)


@on_both
def test_markers_are_no_files_and_control_characters_stay_in_names(place, put, records):
    names = ["tab\there.txt", "line\nbreak.txt", " space .txt", "q?a=b&c#d.txt"]
    put(dict.fromkeys(names, "words") | dict.fromkeys(["", "dir/", "dir/empty/", "emr_$folder$"], ""))
    put({"dir/empty.txt": ""})
    assert extract(place, records).statuses == {"ok": 4, "empty": 1}
    assert extract(place, records).unchanged == 5


def test_keys_that_only_amazon_stores_are_each_read(place, records, through):
    """Neither server takes these keys, so the proxy holds them. It lists in reverse, one key to a page."""
    keys = ["/lead.txt", "a//b.txt", "a/b.txt", "a///c/d.txt", "f", "f/x.txt", "g/", "back\\slash.txt"]

    def bucket(request):
        if not request.is_listing:
            return 200, {"ETag": '"1"'}, f"about {keys.index(request.key)}".encode()
        prefix, page = request.parameter("prefix"), int(request.parameter("continuation-token") or 0)
        below = (key.removeprefix(prefix).partition("/") for key in keys if key.startswith(prefix))
        found = sorted({(name, bool(slash and request.parameter("delimiter"))) for name, slash, _ in below})
        (name, is_folder), more = found[::-1][page], page + 1 < len(found)
        about = "<Size>7</Size><ETag>1</ETag><LastModified>2020-01-01T00:00:00Z</LastModified>"
        entry = f"<Contents><Key>{quote(prefix + name)}</Key>{about}</Contents>"
        entry = (
            f"<CommonPrefixes><Prefix>{quote(prefix + name)}/</Prefix></CommonPrefixes>"
            if is_folder
            else entry
        )
        tail = f"<IsTruncated>{str(more).lower()}</IsTruncated><EncodingType>url</EncodingType>"
        tail += f"<NextContinuationToken>{page + 1}</NextContinuationToken>"
        return 200, {}, f"<ListBucketResult>{entry}{tail}</ListBucketResult>".encode()

    with through(bucket):
        extract(f"s3://{s3.BUCKET}", records)
        assert extract(f"s3://{s3.BUCKET}/", records, deep=True).unchanged == len(keys)
    lines = [line.split("\t") for part in records.glob("part-*") for line in part.read_text().splitlines()]
    assert {path: text for path, _, text, _ in lines} == {
        f"s3://{s3.BUCKET}/{key}": f"about {number}" for number, key in enumerate(keys)
    }


def test_an_archived_object_is_named_and_keeps_what_was_read(place, put, records, loaded, through):
    put({"a/0.txt": "edited", "a/new.txt": "new"})
    reporter = Listening()
    with through(lambda request: request.key and s3.error(403, "InvalidObjectState")):
        summary = extract(place, records, reporter=reporter)
    why = "unreadable: it is archived in S3; restore it, and add --retry-failed"
    assert [(file.path, file.error) for file in summary.first_unread] == [(f"{place}/a/new.txt", why)]
    assert (summary.kept, summary.removed, len(reporter.problems)) == (1, 0, 1)
    assert read_records(records).items() >= loaded.items()
    assert extract(place, records, limits=Limits(retry_failed=True)).read == 2


def test_throttling_that_passes_is_waited_out(place, put, records, loaded, through):
    put({"a/0.txt": "edited"})
    refused = set()

    def once(request):
        if request.target not in refused:
            return refused.add(request.target) or s3.error(503, "SlowDown")
        return None

    with through(once):
        summary = extract(place, records)
    assert (summary.read, summary.clean(0)) == (1, True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [((400, "ExpiredToken"), "credentials have expired"), ((503, "SlowDown"), "throttling")],
)
@pytest.mark.parametrize("starts_at", ["/c/", "new.txt"], ids=["while listing", "while reading"])
def test_a_lasting_fault_stops_the_run_and_changes_nothing(
    place, put, records, loaded, through, fault, message, starts_at
):
    put({"a/new.txt": "new"})
    begun = []

    def from_then_on(request):
        if begun or (request.key or request.parameter("prefix")).endswith(starts_at):
            return begun.append(request) or s3.error(*fault)
        return None

    with through(from_then_on, attempts=1), pytest.raises(DocbargeError, match=message):
        extract(place, records)
    assert read_records(records) == loaded


def test_downloads_that_stay_throttled_stop_the_run(place, put, records, loaded, through):
    put({"a/new.txt": "new"})
    with (
        through(lambda request: request.key and s3.error(503, "SlowDown"), attempts=1),
        pytest.raises(DocbargeError, match="throttling"),
    ):
        extract(place, records)
    assert read_records(records) == loaded


def test_a_prefix_that_may_not_be_listed_keeps_its_records(place, records, loaded, through):
    reporter = Listening()
    with through(
        lambda request: request.parameter("prefix").endswith("/c/") and s3.error(403, "AccessDenied")
    ):
        summary = extract(place, records, reporter=reporter)
    assert (summary.unreachable, summary.removed, read_records(records)) == (1, 0, loaded)
    assert f"cannot read {place}/c: access is denied" in reporter.problems[0]


@on_both
def test_wrong_settings_are_named(place, put, records, through):
    def said(archive=place, code=2, **variables):
        variables = {f"AWS_{name}": value for name, value in variables.items()}
        return run("extract", archive, records, env=variables, code=code).stderr

    put({"a.txt": "words"})
    assert "did not accept the credentials" in said(SECRET_ACCESS_KEY="wrong")
    assert "there are no AWS credentials" in said(ACCESS_KEY_ID="", SECRET_ACCESS_KEY="")
    assert "profile (night) could not be found" in said(PROFILE="night")
    assert "no such bucket" in said("s3://absent/x")
    assert "does not exist" in said(place[:-1])
    assert "Write s3://BUCKET/PREFIX" in said("s3://key:secret@legal/x")
    assert "Check AWS_ENDPOINT_URL" in said(ENDPOINT_URL="no url")
    with through(lambda request: (200, {}, b"<html>It works</html>")):
        assert "does not answer as S3" in said()
    without = "import sys, docbarge.cli.main as m; sys.modules['boto3'] = None; m.main()"
    assert (
        "docbarge[s3]"
        in run("extract", place, records, program=[sys.executable, "-c", without], code=2).stderr
    )
    assert not records.exists()


def test_a_broken_download_resumes_unless_the_object_has_changed(place, put, through):
    content = random.Random(0).randbytes(900_000)
    put({"a": content})

    def broken_off(request):
        status, headers, body = request.forward()
        return status, headers, body[:200_000]

    with through(broken_off):
        assert open_store(place).read_bytes("a") == content
        with open_store(place).open("a") as file:
            put({"a": content[::-1]})
            with pytest.raises(DocbargeError, match="changed while it was being read"):
                file.read()


@on_both
def test_a_very_large_file_is_written_and_renamed_in_pieces(place, monkeypatch):
    monkeypatch.setattr(s3_store, "ONE_REQUEST_BYTES", 1 << 20)
    store, content = open_store(place), io.BytesIO(random.Random(0).randbytes(20 << 20))
    store.write("a", content)
    store.rename("a", "b")
    assert (list(store.listing()), store.read_bytes("b")) == (["b"], content.getvalue())


@on_both
def test_a_lock_from_elsewhere_lapses_and_its_holder_then_changes_nothing(place, monkeypatch):
    sleeper, second = open_store(place), open_store(place)
    monkeypatch.setattr(lock.Holder, "is_known_dead", lambda holder: False)
    with ExitStack() as later:
        with sleeper.lock():
            with pytest.raises(DocbargeError, match=r"another run is writing .*process"), second.lock():
                pass
            monkeypatch.setattr(lock, "STALE_SECONDS", 0.5)
            time.sleep(2)  # the server's clock has whole seconds
            later.enter_context(second.lock())
            second.write_bytes("a", b"second")
            for change in (lambda: sleeper.write_bytes("a", b"first"), lambda: sleeper.rename("a", "b")):
                with pytest.raises(DocbargeError, match="has lost its lock"):
                    change()
        second.rename("a", "still-mine")
    assert second.read_bytes("still-mine") == b"second"


@on_both
def test_the_heartbeat_keeps_a_lock_fresh(place, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.1)
    monkeypatch.setattr(lock, "STALE_SECONDS", 2.5)
    with open_store(place).lock():
        time.sleep(4)
        with pytest.raises(DocbargeError, match="another run"), open_store(place).lock():
            pass


def test_lost_replies_do_not_cost_a_run_its_lock_or_a_part(place, archive, through):
    (archive / "a.txt").write_text("words")
    turns = itertools.cycle([True, False])

    def reply_lost(request):
        return (
            request.method == "PUT" and next(turns) and request.forward() and s3.error(500, "InternalError")
        )

    with through(reply_lost, attempts=3):
        assert extract(archive, place).read == 1
    assert json.loads(open_store(place).read_bytes("_SUCCESS"))["complete"]
    assert open_store(place).read_bytes("_lock").startswith(b"free")


def test_a_server_that_ignores_conditions_is_refused(place, archive, through):
    (archive / "a.txt").write_text("words")

    def accepting(request):
        reply = request.forward()
        return (200, {"ETag": '"1"'}, b"") if reply[0] == 412 else reply

    with through(accepting), pytest.raises(UsageError, match="ignores conditional writes"):
        extract(archive, place)
    assert list(open_store(place).listing()) == ["_lock"]


def test_a_server_that_takes_only_bare_etags_is_locked_and_released(place, through):
    """Ceph is reported to do so."""

    def as_ceph(request):
        return '"' in request.headers.get("If-Match", "") and s3.error(412, "PreconditionFailed")

    with through(as_ceph):
        for _ in range(2):
            first, second = open_store(place), open_store(place)
            with first.lock(), pytest.raises(DocbargeError, match="another run"), second.lock():
                pass
            assert open_store(place).read_bytes("_lock").startswith(b"free")


@pytest.mark.parametrize("refusal", [(412, "PreconditionFailed"), (501, "NotImplemented")])
def test_a_lock_that_cannot_be_renewed_fails_at_once_and_is_not_left_behind(place, through, refusal):
    def refused():
        with (
            through(lambda request: "If-Match" in request.headers and s3.error(*refusal)),
            pytest.raises(UsageError, match="refuses conditional writes"),
            open_store(place).lock(),
        ):
            pass

    refused()
    assert open_store(place).listing() == {}
    with open_store(place).lock():
        pass
    refused()


def test_a_server_that_ignores_the_etag_of_a_write_is_refused(place, through):
    def accepting(request):
        reply = request.forward()
        return (200, {"ETag": '"1"'}, b"") if "If-Match" in request.headers and reply[0] == 412 else reply

    with through(accepting), pytest.raises(UsageError, match="ignores conditional"), open_store(place).lock():
        pass


def test_a_plain_429_on_the_lock_is_waited_out(place, through):
    """Cloudflare's R2 allows one write a second to a key."""
    writes = itertools.count()
    with (
        through(lambda request: request.method == "PUT" and next(writes) == 1 and (429, {}, b"")),
        open_store(place).lock(),
    ):
        pass
    assert open_store(place).read_bytes("_lock").startswith(b"free")


def test_a_refusal_says_its_own_reason(place, put, records, through):
    put({"a.txt": "words"})
    said = "User: alice is not authorized to perform: kms:Decrypt on resource: key/1"
    with through(lambda request: request.key and s3.error(403, "AccessDenied", said)):
        (unread,) = extract(place, records).first_unread
        with pytest.raises(DocbargeError, match=said):
            open_store(place).read_bytes("a.txt")
    assert "kms:Decrypt" in unread.error
    assert "alice" not in unread.error
    for reply, message in (
        (s3.error(403, "RequestTimeTooSkewed"), "Correct this machine's clock"),
        (s3.error(403, "AccessDenied", "Denied by a VPC endpoint policy."), "by a VPC endpoint policy"),
    ):
        with through(lambda _, reply=reply: reply, attempts=1), pytest.raises(DocbargeError, match=message):
            open_store(place).listing()


def test_an_object_that_the_server_unpacks_is_read_whole_or_not_at_all(place, put, records, through):
    """Google sends a gzip-encoded object unpacked, with no length or ETag, and ignores a range."""
    text, end = b"harbour dues " * 50, b"0\r\n\r\n"
    put({"a.txt": gzip.compress(text)})

    def as_google(request):
        headers = {"Content-Length": None, "Transfer-Encoding": "chunked"}
        headers |= {"Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT", "x-goog-stored-content-length": 40}
        return request.key and (200, headers, b"%x\r\n%b\r\n%b" % (len(text), text, end))

    with through(as_google):
        assert extract(place, records).statuses == {"ok": 1}
        assert extract(place, records, deep=True).unchanged == 1
        store = open_store(place)
        assert (store.read_range("a.txt", 8, 4), store.entry("a.txt").size) == (b"dues", 40)
        end = b""
        with pytest.raises(DocbargeError, match="connection"):
            store.read_bytes("a.txt")
    assert read_records(records)["a.txt"].text == text.decode().strip()


@on_both
def test_other_servers_get_the_older_checksum_unless_the_user_chooses(place, through, monkeypatch):
    def checksums(size):
        seen = []
        with through(seen.append), open_store(place).delegated() as for_tasks:
            monkeypatch.delenv("AWS_REQUEST_CHECKSUM_CALCULATION", raising=False)
            pickle.loads(pickle.dumps(for_tasks)).write_bytes("a", b"x" * size)
        uploads = [{name.lower() for name in one.headers} for one in seen if one.method == "PUT"]
        return {name for names in uploads for name in names & {"content-md5", "x-amz-checksum-crc32"}}

    monkeypatch.setattr(s3_store, "ONE_REQUEST_BYTES", 1)
    assert checksums(1) == checksums(9 << 20) == {"content-md5"}
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
    assert checksums(1) == {"x-amz-checksum-crc32"}


def test_the_requester_pays_for_the_drivers_and_the_tasks_requests(place, put, records, through, monkeypatch):
    put({"a.txt": "words"})

    def unless_paid(request):
        payer = request.headers.get("x-amz-request-payer") or request.parameter("x-amz-request-payer")
        return payer != "requester" and s3.error(403, "AccessDenied")

    with through(unless_paid):
        with pytest.raises(UsageError, match="AWS_REQUEST_PAYER=requester"):
            extract(place, records)
        monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
        assert extract(place, records).statuses == {"ok": 1}
        assert list(open_store(place).link("a.txt").lines()) == [b"words"]
        with open_store(place).delegated() as for_tasks:
            monkeypatch.delenv("AWS_REQUEST_PAYER")
            assert pickle.loads(pickle.dumps(for_tasks)).read_bytes("a.txt") == b"words"
