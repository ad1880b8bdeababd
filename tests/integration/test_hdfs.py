"""The store, on a real HDFS."""

import getpass
import subprocess
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.places import hdfs_home, open_store
from docbarge.storage.store import Entry
from tests.integration.webhdfs import as_superuser, dead_address, new_place, status

ODD_NAMES = ["a b", "k=v", "100%", "%41", "a+b", "x#y", "a?b&c;d", "{x}", "Grüße 😀", "#LATEST"]


@pytest.fixture
def store(hadoop):
    return new_place()


def hdfs(*arguments):
    return subprocess.check_output(["hdfs", *arguments], text=True, timeout=120)


def test_renaming_a_missing_file_fails_though_the_target_exists(store):
    store.write_bytes("target", b"kept")
    with pytest.raises(DocbargeError, match=r"cannot rename .*/missing"):
        store.rename("missing", "target")
    assert store.read_bytes("target") == b"kept"


def test_every_spelling_of_a_place_finds_the_same_file(store, hadoop, monkeypatch, sandbox_home):
    store.write_bytes("a", b"found")
    assert store.hadoop_uri("a b") == f"{hadoop.hdfs_uri}{store.path}/a b"
    assert open_store(f"{hadoop.hdfs_uri}/{store.path}/").place == store.place
    by_web = hadoop.webhdfs_url.replace("http", "webhdfs") + store.path
    assert open_store(by_web).read_bytes("a") == b"found"
    monkeypatch.setenv("HADOOP_CONF_DIR", str(hadoop.logs))  # a folder with no configuration
    monkeypatch.setenv("DOCBARGE_HOME", str(sandbox_home))
    by_option = open_store(f"hdfs://{store.path}", hadoop.webhdfs_url)
    assert (by_option.place, by_option.read_bytes("a")) == (by_web, b"found")


def test_odd_names_mean_what_they_mean_to_hadoop(store):
    for name in ODD_NAMES:
        place = open_store(f"{store.place}/{name}")
        place.write_bytes(name, name.encode())
        assert open_store(place.place).read_bytes(name) == name.encode()
    assert set(store.listing()) == set(ODD_NAMES)
    listed = hdfs("dfs", "-ls", "-R", store.path)
    assert all(f" {store.path}/{name}/{name}\n" in listed for name in ODD_NAMES)


def test_latest_selects_no_other_file(store):
    store.write_bytes("newest", b"kept")
    assert store.read_bytes("#LATEST") is None
    store.delete("#LATEST")
    store.below("#LATEST").remove()
    assert store.read_bytes("newest") == b"kept"


def test_a_listing_longer_than_one_reply_is_whole(store, hadoop):
    names = {f"ü +%41&{number}" for number in range(1050)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: as_superuser(hadoop, "PUT", f"{store.path}/{name}", "MKDIRS"), names))
    assert set(store.listing()) == names


def test_a_large_file_passes_both_ways_in_little_memory(store):
    size = 48 << 20
    with tempfile.TemporaryFile() as content:
        content.truncate(size)
        tracemalloc.start()
        try:
            store.write("large", content)
            with store.open("large") as file:
                read = sum(map(len, iter(lambda: file.read(1 << 20), b"")))
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    store.remove()
    assert read == size
    assert peak < size / 4


def test_what_is_made_is_private_until_the_place_is_opened_up(store, hadoop):
    def modes(*names):
        return [status(hadoop, f"{store.path}/{name}")["permission"] for name in names]

    store.below("deep/file").write_bytes("", b"1")
    store.write_bytes("in/a", b"2")
    assert modes("", "deep", "deep/file", "in", "in/a") == ["700", "700", "600", "700", "600"]
    as_superuser(hadoop, "PUT", store.path, "SETPERMISSION", permission=750)
    store.write_bytes("shared/b", b"3")
    assert modes("shared", "shared/b") == ["750", "640"]
    store.make_private()
    assert modes("") == ["700"]


def test_the_user_is_the_accounts_unless_hadoop_user_name_is_set(store, hadoop, monkeypatch):
    assert hdfs_home().place == f"{hadoop.hdfs_uri}/user/{getpass.getuser()}"
    monkeypatch.setenv("HADOOP_USER_NAME", "alice")
    assert hdfs_home().place == f"{hadoop.hdfs_uri}/user/alice"
    store.write_bytes("a", b"1")
    assert status(hadoop, f"{store.path}/a")["owner"] == "alice"
    as_superuser(hadoop, "DELETE", store.path, "DELETE", recursive="true")  # other tests read all of /tmp


def test_a_delegated_store_needs_no_password_until_its_token_is_cancelled(store, monkeypatch):
    store.write_bytes("a", b"1")
    with store.delegated() as delegated:
        monkeypatch.delenv("HADOOP_CONF_DIR")
        assert delegated.read_bytes("a") == b"1"
    with pytest.raises(UsageError, match="did not accept the credentials"):
        delegated.read_bytes("a")


def test_permission_denied_never_looks_like_missing(store, monkeypatch):
    store.write_bytes("a", b"1")
    monkeypatch.setenv("HADOOP_USER_NAME", "bob")
    for use in (
        store.entry,
        store.listing,
        store.read_bytes,
        store.delete,
        lambda a: store.write_bytes(a, b""),
    ):
        with pytest.raises(UsageError, match=f"{store.place}/a: Permission denied: user=bob"):
            use("a")


def test_a_full_quota_is_named_and_the_old_file_stays(store, hadoop):
    store.write_bytes("a", b"old")
    as_superuser(hadoop, "PUT", store.path, "SETQUOTA", storagespacequota=1000)
    with pytest.raises(DocbargeError, match="the quota is used up"):
        store.write_bytes("a", bytes(20 << 20))
    assert store.listing() == {"a": Entry(3, False)}


def test_safe_mode_is_named(store, monkeypatch):
    store.write_bytes("a", b"old")
    monkeypatch.setenv("HADOOP_USER_NAME", "hdfs")
    try:
        hdfs("dfsadmin", "-safemode", "enter")
        with pytest.raises(DocbargeError, match="HDFS is in safe mode"):
            store.write_bytes("a", b"new")
    finally:
        hdfs("dfsadmin", "-safemode", "leave")
    assert store.read_bytes("a") == b"old"


def test_the_rpc_port_is_not_taken_for_an_empty_file_system(hadoop):
    with pytest.raises(UsageError, match="is not WebHDFS"):
        open_store(f"web{hadoop.hdfs_uri}/x").entry()


def test_https_to_a_plain_port_is_named(hadoop):
    with pytest.raises(DocbargeError, match="failed to speak HTTPS"):
        open_store(hadoop.webhdfs_url.replace("http", "swebhdfs")).entry()


def test_loopback_never_goes_through_a_proxy(store, monkeypatch):
    with dead_address() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        store.write_bytes("a", b"direct")
        assert store.read_bytes("a") == b"direct"
