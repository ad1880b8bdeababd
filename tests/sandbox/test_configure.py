import pytest

from docbarge.errors import UsageError
from docbarge.sandbox.elasticsearch import configure


@pytest.fixture(autouse=True)
def no_heap_variable(monkeypatch):
    monkeypatch.delenv("DOCBARGE_SANDBOX_HEAP", raising=False)


@pytest.mark.parametrize(("gigabytes", "heap"), [(1, 512), (4, 1024), (8, 2048), (64, 2048)])
def test_the_heap_follows_the_memory(monkeypatch, gigabytes, heap):
    monkeypatch.setattr(configure, "_memory", lambda: gigabytes << 30)
    assert configure.heap_mb() == heap


def test_a_containers_memory_limit_counts(monkeypatch, tmp_path):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limited").write_text(f"{2 << 30}\n")
    monkeypatch.setattr(configure, "_MEMORY_LIMITS", [tmp_path / "unlimited", tmp_path / "limited"])
    assert configure.heap_mb() == 512


def test_a_given_heap_comes_before_the_environments(monkeypatch):
    monkeypatch.setenv("DOCBARGE_SANDBOX_HEAP", "3G")
    assert (configure.heap_mb(), configure.heap_mb("768mb")) == (3072, 768)


@pytest.mark.parametrize("size", ["lots", "2", "1.5g", "64m", "-1g"])
def test_a_bad_heap_is_refused(size):
    with pytest.raises(UsageError, match="DOCBARGE_SANDBOX_HEAP"):
        configure.heap_mb(size)


@pytest.mark.parametrize(("gigabytes", "heap"), [(4, 512), (12, 1024), (64, 2048)])
def test_three_nodes_share_the_memory(monkeypatch, gigabytes, heap):
    monkeypatch.setattr(configure, "_memory", lambda: gigabytes << 30)
    assert configure.heap_mb(nodes=3) == heap


def test_nodes_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(configure, "_memory", lambda: 2 << 30)
    with pytest.raises(UsageError, match="fewer nodes"):
        configure.heap_mb(nodes=3)
