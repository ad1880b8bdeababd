"""A rebuild keeps what was changed by hand, and no definition of an earlier release."""

import io
import json
from pathlib import Path

import pytest

from docbarge.api import Destination, IndexLayout, UsageError, index_records, search
from docbarge.elastic import indices, schema
from docbarge.elastic.by_hand import changes_by_hand
from docbarge.elastic.indices import read_indices, require_index
from docbarge.model.fields import FieldType
from tests.making import record_line

# By format version: what `index_settings` and the mapping of that release gave.
RELEASED = json.loads((Path(__file__).parents[1] / "released/index_definitions.json").read_text())


@pytest.fixture(autouse=True)
def _no_wait_for_searches(monkeypatch):
    monkeypatch.setattr("docbarge.elastic.generations._DRAIN_SECONDS", 0)


def load(index, language=None, *, rebuild=False, **fields):
    line = record_line("/a", "coal barges", fields=fields or {"project": "Apollo Moon"})
    return index_records(io.BytesIO(line), Destination(index, IndexLayout(language), rebuild=rebuild))


def create_as_released(server, index, version, language="none"):
    released = json.loads(json.dumps(RELEASED[version]).replace("flattened", server.dialect.key_value_type))
    released["settings"]["analysis"] |= released.pop("by_language")[language]
    server.request("PUT", f"/{index}-000001", released | {"aliases": {index: {}}})
    server.request("PUT", f"/{index}/_doc/1", {"path": "/old", "fields": {"project": "Gemini"}})


def change_fields(server, index, **changes):
    """A change of None resets an option."""
    present = require_index(server, index).properties
    fields = {name: present.get(name, {}) | change for name, change in changes.items()}
    fields = {name: {k: v for k, v in one.items() if v is not None} for name, one in fields.items()}
    server.request("PUT", f"/{index}/_mapping", {"properties": fields})


def change_analysis(server, index, analysis):
    name = require_index(server, index).name
    server.request("POST", f"/{name}/_close")
    server.request("PUT", f"/{name}/_settings", {"analysis": analysis})
    server.request("POST", f"/{name}/_open")


def filters_of(server, index):
    return require_index(server, index).settings["analysis"]["analyzer"]["words"]["filter"]


def add_filter(server, index, place):
    filters = filters_of(server, index)
    filters.insert(place, "mine")
    mine = {"type": "stop", "stopwords": ["coal"]}
    change_analysis(server, index, {"filter": {"mine": mine}, "analyzer": {"words": {"filter": filters}}})


def definitions(server, index):
    found = require_index(server, index)
    return found.settings["analysis"], found.mappings | {"_meta": None}


def names(server, index):
    return [one.name for one in read_indices(server, f"{index}-0*")]


@pytest.fixture
def later_release(monkeypatch):
    """Call it to make docbarge define its tokenizer, keywords, sizes and own fields otherwise."""

    def install():
        analysis = schema.analysis
        monkeypatch.setattr(indices, "SCHEMA_VERSION", schema.SCHEMA_VERSION + 1)
        tokenizer = {"words": {"type": "simple_pattern", "pattern": "[a-zA-Z]+"}}
        monkeypatch.setattr(
            schema, "analysis", lambda language: analysis(language) | {"tokenizer": tokenizer}
        )
        for kind in (FieldType.EXACT, FieldType.WORDS_AND_EXACT):
            mapped = json.loads(json.dumps(schema._MAPPINGS[kind]).replace("8191", "4000"))
            monkeypatch.setitem(schema._MAPPINGS, kind, mapped)
        monkeypatch.setitem(schema._MAPPINGS, FieldType.LONG, {"type": "double"})

    return install


@pytest.mark.conformance(in_ci=["opensearch-3.5"])
@pytest.mark.parametrize("language", ["none", "english", "german"])
@pytest.mark.matrix
def test_an_untouched_index_of_any_release_becomes_like_a_new_one(server, index, language, later_release):
    """If `now` has changes, write the new definition as servers return it: without what is a default."""
    for version in RELEASED:
        create_as_released(server, f"{index}-v{version}", version, language)
    load(f"{index}-now", language)
    made = [f"{index}-{suffix}" for suffix in ("v1", "v2", "now")]
    assert [changes_by_hand(require_index(server, name)) for name in made] == [[], [], []]
    later_release()
    load(index, language)
    for name in made:
        assert load(name).rebuilt
        assert definitions(server, name) == definitions(server, index)


@pytest.mark.conformance(in_ci=["opensearch-3.5"])
@pytest.mark.parametrize("version", [*RELEASED, "now"])
def test_changes_to_docbarges_fields_and_analyzers_outlast_upgrades(server, index, version, later_release):
    load(index) if version == "now" else create_as_released(server, index, version)
    add_filter(server, index, 99)
    change_fields(
        server,
        index,
        title={"search_analyzer": "simple"},
        created={"ignore_malformed": None},
        size={"copy_to": ["pages"]},
        path={"fields": {"words": {"type": "text", "analyzer": "words", "norms": False}}},
    )
    server.request("PUT", f"/{index}/_settings", {"auto_expand_replicas": "0-all"})
    later_release()
    for language in (None, "english"):
        assert load(index, language, rebuild=bool(language)).rebuilt
        new = require_index(server, index)
        assert new.properties["title"]["search_analyzer"] == "simple"
        assert "ignore_malformed" not in new.properties["created"]
        assert new.properties["size"] == {"type": "double", "copy_to": ["pages"]}
        assert new.properties["path"]["fields"]["words"]["norms"] is False
        assert new.settings["auto_expand_replicas"] == "0-all"
        assert filters_of(server, index) == [
            *schema.analysis(language or "none")["analyzer"]["words"]["filter"],
            "mine",
        ]
    assert [search(server, word, index=index).total for word in ("barge", "coal")] == [1, 0]


def test_changes_that_clash_with_an_upgrade_are_named_and_can_be_dropped(
    server, index, later_release, monkeypatch
):
    create_as_released(server, index, "1")
    add_filter(server, index, 1)
    change_fields(server, index, subject={"type": "keyword"}, root={"ignore_above": 500}, mine={"type": "ip"})
    later_release()
    clashes = "analysis.analyzer.words.filter,properties.root.ignore_above,properties.subject"
    summary = load(index)
    assert (summary.sent, names(server, index)) == (1, [f"{index}-000001"])
    assert f"DOCBARGE_DROP_CHANGES={clashes}" in summary.not_upgraded
    monkeypatch.setenv("DOCBARGE_DROP_CHANGES", clashes.partition(",")[2])
    with pytest.raises(UsageError, match=r"by hand.*: analysis\.analyzer\.words\.filter\. ") as raised:
        load(index, rebuild=True)
    assert f"DOCBARGE_DROP_CHANGES={clashes}" in str(raised.value)
    monkeypatch.setenv("DOCBARGE_DROP_CHANGES", clashes)
    assert load(index).rebuilt
    assert changes_by_hand(require_index(server, index)) == ["analysis.filter.mine", "properties.mine"]


@pytest.mark.matrix
@pytest.mark.parametrize("product", ["opensearch-3.5"])  # the sandbox has no other stemmer
def test_another_stemmer_stays_until_the_language_changes(server, index):
    load(index, "english")
    stem = {"type": "stemmer", "language": "minimal_english"}
    change_analysis(server, index, {"filter": {"stem": stem}})
    load(index, rebuild=True)
    assert require_index(server, index).settings["analysis"]["filter"]["stem"] == stem
    with pytest.raises(UsageError, match=r"analysis\.filter\.stem"):
        load(index, "none", rebuild=True)


def test_a_change_that_the_server_refuses_in_the_new_index_is_named(server, index, monkeypatch):
    load(index, "english")
    change_analysis(server, index, {"analyzer": {"mine": {"tokenizer": "words", "filter": ["stem"]}}})
    with pytest.raises(UsageError, match=r"\[stem\].*analysis\.analyzer\.mine.*DOCBARGE_DROP_CHANGES"):
        load(index, "none", rebuild=True)
    monkeypatch.setenv("DOCBARGE_DROP_CHANGES", "analysis.analyzer.mine")
    assert load(index, "none", rebuild=True).rebuilt


@pytest.mark.conformance(in_ci=["opensearch-3.5"])
@pytest.mark.parametrize("version", [*RELEASED, "now"])
def test_what_a_template_adds_does_not_hold_up_an_upgrade(server, index, version, later_release):
    keywords = {"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}
    template = {
        "settings": {"mapping.ignore_malformed": True, "analysis.analyzer.default.tokenizer": "standard"},
        "mappings": {"dynamic_templates": [keywords], "properties": {"site": {"type": "keyword"}}},
    }
    server.request(
        "PUT", f"/_index_template/{index}", {"index_patterns": [f"{index}*"], "template": template}
    )
    load(index) if version == "now" else create_as_released(server, index, version)
    later_release()
    assert load(index, added="Saturn Five").rebuilt
    assert require_index(server, index).properties["site"] == {"type": "keyword"}
    if version == "now":
        assert search(server, "added:saturn", index=index).total == 1


@pytest.mark.parametrize("block", ["write", "read_only"])
def test_a_rebuild_does_not_get_round_a_block(server, index, block):
    load(index)
    server.request("PUT", f"/{index}/_settings", {f"index.blocks.{block}": True})
    with pytest.raises(UsageError, match=rf"index\.blocks\.{block}"):
        load(index, rebuild=True)
    assert names(server, index) == [f"{index}-000001"]
    server.request("PUT", f"/{index}/_settings", {f"index.blocks.{block}": False})
    assert load(index, rebuild=True).rebuilt
