"""The library takes its arguments as the manual spells them, and refuses others by name."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from docbarge.compare import compare
from docbarge.errors import UsageError
from docbarge.extract.run import extract
from docbarge.extract.runners.spark import SparkRunner
from docbarge.extract.settings.options import Settings
from docbarge.index.engines.hadoop import HadoopEngine
from docbarge.index.engines.spark import SparkEngine
from docbarge.originals.opening import NoOriginal, Originals
from tests.making import read_records, write_pdf
from tests.running import CHECKOUT

CALLS = re.findall(
    r"`([\w.]+)\(([^)]*)\)`", (CHECKOUT / "docs/library.md").read_text().partition("| Command")[2]
)


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_each_argument_in_the_manual_can_be_given_by_its_name(name, arguments):
    parameters = inspect.signature(resolve_name(f"docbarge.api:{name}")).parameters
    assert set(re.findall(r"\w+", arguments)) <= set(parameters)


@pytest.mark.parametrize("exclude", ["drafts/", Path("drafts"), ("drafts/",), iter(["drafts/"])])
def test_one_string_is_one_pattern(archive, records, exclude):
    write_pdf(archive / "a")
    write_pdf(archive / "drafts/b.pdf")
    extract(archive, records, settings=Settings(exclude=exclude, constants="project=harbour"))
    assert {name: one.meta["fields"] for name, one in read_records(records).items()} == {
        "a": {"project": "harbour"}
    }


@pytest.mark.parametrize("job", [HadoopEngine, SparkEngine, SparkRunner])
def test_one_string_is_one_argument_of_a_job(job):
    assert job(arguments="--verbose").arguments == ["--verbose"]


def test_one_string_is_one_root(archive):
    (file := archive / "a.txt").write_text("words")
    with Originals(str(archive)).open("id", {"path": str(file), "root": str(archive)}) as opened:
        assert opened.read() == b"words"
    with pytest.raises(NoOriginal):
        Originals(str(archive)).open("id", {"path": __file__, "root": "/"})


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (Settings, {"exclude": b"drafts/"}),
        (Settings, {"include": [1]}),
        (Settings, {"constants": {"project": "harbour"}}),
        (Settings, {"hidden": "no"}),
        (Settings, {"max_text": "1MB"}),
        (Settings, {"ocr": False}),
        (Settings, {"ocr": "off"}),
        (Settings, {"ocr_language": ["eng"]}),
        (HadoopEngine, {"arguments": 1}),
        (lambda queries: compare(None, "a", None, "b", queries=queries), {"queries": b"tax"}),
    ],
)
def test_a_wrong_type_is_refused_by_name(call, arguments):
    with pytest.raises(UsageError, match=f"{next(iter(arguments))} must be"):
        call(**arguments)
