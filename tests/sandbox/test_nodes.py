import pytest

from docbarge.errors import UsageError
from docbarge.sandbox import cluster
from docbarge.sandbox.elasticsearch import nodes
from docbarge.sandbox.paths import SandboxPaths


@pytest.fixture
def home_of_three(tmp_path):
    (tmp_path / "sandbox").mkdir()
    nodes.NodeSlot(SandboxPaths.of(tmp_path), 3).record.touch()
    return tmp_path


def test_the_count_is_remembered_until_a_purge(home_of_three):
    sandbox = SandboxPaths.of(home_of_three)
    assert [slot.name for slot in nodes.wanted_slots(sandbox, None)] == ["sandbox", "sandbox-2", "sandbox-3"]
    cluster.stop(home_of_three, purge=True)
    assert [slot.name for slot in nodes.wanted_slots(sandbox, None)] == ["sandbox"]


@pytest.mark.parametrize("start", [cluster.start, cluster.start_all])
def test_fewer_nodes_are_refused(home_of_three, start):
    with pytest.raises(UsageError, match=r"has 3 nodes.*--purge"):
        start(home_of_three, nodes=2)


@pytest.mark.parametrize("count", [-1, 0, 6])
def test_a_count_out_of_range_is_refused(tmp_path, count):
    with pytest.raises(UsageError, match="1 to 5"):
        cluster.start(tmp_path, nodes=count)
