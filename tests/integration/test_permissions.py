"""`--as`, against what the kernel and HDFS let real users open; and the choice about restricted files."""

import io
import json
import random
import subprocess

import pytest
import urllib3

from docbarge.api import (
    Destination,
    Settings,
    UsageError,
    ask,
    export,
    extract,
    index_records,
    ingest,
    search,
    verify,
)
from docbarge.model.records import make_id
from docbarge.storage.places import open_store
from tests.accounts import accounts, as_user, give
from tests.integration.assistant import assistant
from tests.integration.web.serving import behind_proxy
from tests.making import record_line, write_zip
from tests.models import MODEL
from tests.programs import require
from tests.released.stored import restore_files
from tests.running import run, run_json

pytestmark = pytest.mark.conformance(in_ci=["opensearch-3.5"])

USERS, GROUPS = ["ann", "bob", "cyd", "dee"], ["staff", "hr", "legal"]
ROUNDS = 4


@pytest.fixture
def archive(open_folder):
    (open_folder / "archive").mkdir()
    return open_folder / "archive"


@pytest.fixture(scope="module")
def names():
    with accounts(ann="staff hr", bob="staff", cyd="legal hr staff", dee="legal") as names:
        yield names


def random_tree(chance, root):
    folders, files = [root], []
    for number in range(14):
        folders.append(chance.choice(folders[-4:]) / f"d{number}")
        folders[-1].mkdir()
    for number in range(60):
        files.append(chance.choice(folders) / f"{number}.txt")
        files[-1].write_text(f"words {number}")
    return folders, files


def random_rights(chance, names):
    """Returns an owner, a group, a mode, and entries for an ACL. Most allow, or nothing would be open."""

    def rights():
        return chance.choices([5, 7, 4, 1, 0], [12, 4, 1, 1, 2])[0]

    people = [*(f"user:{names[one]}" for one in USERS), *(f"group:{names[one]}" for one in GROUPS)]
    acl = [f"{who}:{rights()}" for who in chance.sample(people, chance.choice([0, 0, 1, 3]))]
    mode = rights() << 6 | rights() << 3 | rights()
    return names[chance.choice(USERS)], names[chance.choice(GROUPS)], mode, acl


def found(server, index, user):
    return {hit.path for hit in search(server, "words", index=index, as_user=user, size=200).hits}


def opened_by(user, archive, files):
    script = 'for file; do if (exec <"$file") 2>/dev/null; then echo "$file"; fi; done'
    command = ["sh", "-c", script, "sh", *(str(file.relative_to(archive)) for file in files)]
    opened = subprocess.check_output(command, cwd=archive, text=True, timeout=60, **as_user(user))
    return {f"{archive}/{name}" for name in opened.split()}


def change_rights(chance, paths, names):
    for path in paths:
        owner, group, mode, acl = random_rights(chance, names)
        entries = ["-m", ",".join(acl)] if acl else []
        subprocess.run([require("setfacl"), "-b", *entries, path], check=True, timeout=30)
        give(path, mode, owner, group)  # with an ACL, the group's bits are its mask


def test_each_user_finds_exactly_what_the_kernel_lets_them_open(server, archive, records, index, names):
    chance, counts = random.Random(1), set()
    folders, files = random_tree(chance, archive)
    for number in range(ROUNDS):
        change_rights(chance, chance.sample(folders + files, 25) if number else folders + files, names)
        summary = ingest(archive, Destination(index, restricted="include"), records=records)
        assert summary.extract.read == (0 if number else len(files))
        for user in [*map(names.get, USERS), "nobody", "root"]:
            opened = opened_by(user, archive, files)
            assert found(server, index, user) == opened, user
            assert {
                one.path for one in ask(server, "words", index=index, as_user=user, size=100).passages
            } == opened
            counts.add(len(opened))
    assert len(counts) > 10


@pytest.mark.matrix
def test_every_json_route_and_mcp_tool_shows_a_user_just_those_files(server, archive, records, index, names):
    chance, counts = random.Random(1), set()
    folders, files = random_tree(chance, archive)
    ids = {str(file): make_id(bytes(file)) for file in files}
    settings = Settings(enrich="meaning", model=MODEL)

    def paths(results):
        return {one["path"] for one in results}

    def check_api(user, opened):
        results = get(user, "/api/search?q=words&size=100").json()
        assert (paths(results["hits"]), results["total"]) == (opened, len(opened))
        assert sum(results["facets"]["type"]["by_value"].values()) == len(opened)
        assert paths(get(user, "/api/ask?q=words&size=100").json()["passages"]) == opened
        by_meaning = paths(get(user, "/api/ask?q=vocabulary&size=100").json()["passages"])
        assert by_meaning <= opened and len(by_meaning) >= len(opened) / 2
        status = get(user, "/api/status").json()
        assert (status["documents"], status["last_runs"]) == (len(opened), [])
        assert get(user, "/api/search?as=root").status == 403
        for path in chance.sample(sorted(ids), 12):
            routes = (f"/api/documents/{ids[path]}{part}" for part in ("", "/pages/1", "/text", "/original"))
            assert {get(user, route).status for route in routes} == {200 if path in opened else 404}

    def check_mcp(client, opened):
        results = client.call("search", query="words", size=25)
        assert paths(results["hits"]) <= opened and results["total"] == len(opened)
        asked = paths(client.call("ask", question="words", size=15)["passages"])
        assert asked <= opened and len(asked) == min(15, len(opened))
        assert client.call("overview")["documents"] == len(opened)
        assert {path for path in ids if isinstance(client.call("read", id=ids[path]), dict)} == opened
        assert {path for path in ids if isinstance(client.call("read", path=path), dict)} == opened

    with behind_proxy(index) as get, assistant("--index", index, "--as", names["cyd"]) as client:
        for number in range(2):
            change_rights(chance, chance.sample(folders + files, 25) if number else folders + files, names)
            ingest(archive, Destination(index, restricted="include"), records=records, settings=settings)
            for user in map(names.get, USERS):
                check_api(user, opened := opened_by(user, archive, files))
                counts.add(len(opened))
            check_mcp(client, opened_by(names["cyd"], archive, files))
    assert len(counts) > 4


@pytest.mark.matrix
def test_each_user_finds_exactly_what_hdfs_lets_them_open(server, hadoop, records, index, names):
    store, owner = open_store(f"hdfs:///tmp/{index}/share"), names["ann"]
    for name in ("open.txt", "closed/a.txt", "shared/a.txt", "shared/denied.txt"):
        store.write_bytes(name, b"words")
    commands = [
        "-chmod -R 755 ./..",
        "-chmod 700 closed shared",
        f"-setfacl -m user:{owner}:r-x,group:{names['legal']}:--x shared",
        f"-setfacl -m user:{owner}:--- shared/denied.txt",
    ]

    def visible():
        ingest(store, Destination(index, restricted="include"), records=records)
        paths = {user: found(server, index, names[user]) for user in ("ann", "bob", "dee")}
        return {
            user: sorted(one.removeprefix(f"{store.place}/") for one in some) for user, some in paths.items()
        }

    for command in commands:
        words = [f"{store.path}/{one}" if one[0] in ".cs" else one for one in command.split()]
        run("dfs", *words, program=["hdfs"])
    assert visible() == {
        "ann": ["open.txt", "shared/a.txt"],
        "bob": ["open.txt"],
        "dee": ["open.txt", "shared/a.txt", "shared/denied.txt"],
    }
    run("dfs", "-chmod", "705", f"{store.path}/shared", program=["hdfs"])  # this empties the ACL's mask
    assert visible() == {
        "ann": ["open.txt"],
        "bob": ["open.txt", "shared/a.txt", "shared/denied.txt"],
        "dee": ["open.txt"],
    }
    run("dfs", "-chmod", "700", store.parent().path, program=["hdfs"])
    assert visible() == {"ann": [], "bob": [], "dee": []}


@pytest.fixture
def share(archive):
    """A share in which only root can read `hr`."""
    (archive / "hr").mkdir()
    write_zip(archive / "hr/pay.zip", {"list.txt": "salaries words"})
    for name in ("news.txt", "hr/copy.txt"):
        (archive / name).write_text("harbour words")
    for path in (archive, *archive.rglob("*")):
        path.chmod(0o700 if path.name == "hr" else 0o755)
    return archive


def test_nothing_of_a_hidden_file_shows(server, share, index, names, tmp_path):
    ingest(share, Destination(index, restricted="include"))
    index_records(io.BytesIO(record_line("/unknown", "words")), index)
    assert [search(server, f"restricted:{one}", index=index).total for one in ("true", "false")] == [3, 1]
    bob = ["--index", index, "--as", names["bob"]]
    results = run_json("search", "words", "--unique", *bob)
    assert (results["total"], [hit["copies"] for hit in results["hits"]]) == (1, [0])
    assert run_json("search", "salaris", "OR", "harbor", *bob)["suggestion"] == "salaris OR harbour"
    assert run_json("search", r"/sal\w+ words/", *bob)["total"] == 0
    run("export", "--files", tmp_path / "out", "--jsonl", tmp_path / "all", *bob)
    assert sorted(file.name for file in (tmp_path / "out").rglob("*.*")) == ["files.csv", "news.txt"]
    assert len((tmp_path / "all").read_text().splitlines()) == 1
    for unknown in ("", "no-such-user"):
        with pytest.raises(UsageError, match="has no user"):
            search(server, "words", index=index, as_user=unknown)

    (share / "news.txt").chmod(0o600)  # the index does not know yet
    assert export(server, index=index, files=tmp_path / "later", as_user=names["bob"]).files == {"missing": 1}


def test_a_closed_folder_above_the_archive_hides_it_and_its_originals(server, share, index, names, tmp_path):
    ingest(share, Destination(index, restricted="include"))
    share.parent.chmod(0o700)
    assert export(server, index=index, files=tmp_path / "a", as_user=names["bob"]).files == {"missing": 1}
    ingest(share, index)
    assert found(server, index, names["bob"]) == set()
    run("ingest", share, "--index", index, "--share-root", share)
    assert export(server, index=index, files=tmp_path / "b", as_user=names["bob"]).files == {"checked": 1}


def test_restricted_files_wait_for_a_choice_that_the_index_remembers(share, records, index, documents):
    def load(*options, code=0):
        return run_json("ingest", share, "--index", index, "--records", records, *options, code=code)["index"]

    def held():
        return sorted(path.removeprefix(f"{share}/") for path in documents(index))

    planned = run_json("ingest", share, "--index", index, "--records", records, "--dry-run")
    assert (planned["send"], len(planned["withhold"])) == ([f"{share}/news.txt"], 2)
    assert "withhold 2 restricted records" in run("ingest", share, "--index", index, "--dry-run").stdout
    said = run("ingest", share, "--index", index, "--records", records, code=1).stdout
    assert "3 restricted and waiting" in said
    assert "--restricted include" in said
    assert (held(), verify(records, index).counts) == (["news.txt"], {"restricted": 3})

    assert (load("--restricted", "include")["sent"], len(held())) == (3, 4)
    assert load("--rebuild")["sent"] == 4
    assert (load("--restricted", "skip")["withdrawn"], held()) == (3, ["news.txt"])
    assert (load("--rebuild")["skipped"], held(), verify(records, index).counts) == (3, ["news.txt"], {})

    (share / "news.txt").chmod(0o600)
    (share / "hr").chmod(0o755)
    load()
    assert held() == ["hr/copy.txt", "hr/pay.zip", "hr/pay.zip!/list.txt"]


def test_a_deep_check_notices_permissions_that_were_edited_in_the_index(server, share, index, documents):
    ingest(share, Destination(index, restricted="include"))
    opened = documents(index)[f"{share}/hr/copy.txt"] | {"access_terms": ["known"]}
    server.request("PUT", f"/{index}/_doc/{opened['id']}?refresh=true", opened)
    assert verify(share, index, deep=True).counts == {"stale": 1}


def test_skip_also_deletes_the_restricted_documents_of_other_archives(share, index, documents):
    ingest(share, Destination(index, restricted="include"))
    index_records(io.BytesIO(record_line("/other")), Destination(index, restricted="skip"))
    assert sorted(documents(index)) == ["/other", f"{share}/news.txt"]


def test_records_from_before_permissions_wait_until_they_are_upgraded(archive, records, index, documents):
    restore_files(archive, records)
    assert "docbarge extract" in run("index", records, "--index", index, code=1).stderr
    assert not documents(index)
    run("ingest", archive, "--records", records, "--index", index, "--max-unread", "100")
    assert documents(index)


def test_the_users_own_sandbox_needs_no_choice(share, index, documents, sandbox_home):
    run("ingest", share, "--index", index, env={"DOCBARGE_HOME": str(sandbox_home)})
    assert len(documents(index)) == 4


@pytest.mark.matrix
@pytest.mark.timeout(600)
@pytest.mark.parametrize("engine", ["hadoop", "spark"])
def test_a_job_obeys_too(share, index, documents, hadoop, engine):
    extract(share, records := f"hdfs:///tmp/{index}")
    assert run_json("index", records, "--index", index, "-r", engine, code=1)["waiting"] == 3
    assert list(documents(index)) == [f"{share}/news.txt"]


def test_a_role_with_a_users_filter_shows_other_clients_the_same(server, node, share, index, names):
    ingest(share, Destination(index, restricted="include"))
    server.request("POST", "/_license/start_trial?acknowledge=true")
    query = json.loads(run("user-filter", names["bob"]).stdout)
    role = {"indices": [{"names": [f"{index}*"], "privileges": ["read"], "query": query}]}
    server.request("PUT", f"/_security/role/{index}", role)
    server.request("PUT", f"/_security/user/{index}", {"password": "long password", "roles": [index]})

    def seen():
        headers = urllib3.make_headers(basic_auth=f"{index}:long password")
        reply = urllib3.request(
            "GET", f"{node.url}/{index}/_search?q=text:words", headers=headers, timeout=60
        )
        return {hit["_source"]["path"] for hit in reply.json()["hits"]["hits"]}

    assert seen() == {f"{share}/news.txt"}
    give(share / "hr", 0o750, group=names["staff"])
    ingest(share, index)
    assert seen() == found(server, index, names["bob"]) > {f"{share}/news.txt"}
