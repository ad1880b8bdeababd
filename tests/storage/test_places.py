import subprocess
import sys
from pathlib import Path

import pytest

from docbarge.errors import UsageError
from docbarge.storage.places import open_store


def test_a_local_place_is_removed_with_all_below_it_and_nothing_else(tmp_path):
    top = open_store(tmp_path)
    top.write_bytes("kept", b"1")
    top.write_bytes("folder/file", b"2")
    assert top.below("folder").read_bytes("file") == b"2"
    top.below("folder").remove()
    top.below("folder").remove()
    assert list(top.listing()) == ["kept"]
    top.below("kept").remove()
    assert top.listing() == {}


def test_a_job_cannot_name_a_local_file(tmp_path):
    assert open_store(tmp_path).hadoop_uri("file") is None


@pytest.mark.parametrize("place", ["gs://bucket/x", Path("hdfs://namenode/x")])
def test_an_address_is_never_taken_for_a_local_folder(place):
    with pytest.raises(UsageError, match="cannot use"):
        open_store(place)


def test_a_local_place_loads_no_http_library():
    code = "import sys, docbarge.storage.places as p; p.open_store('.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).split()
    assert not {"hdfs", "requests"} & set(loaded)
