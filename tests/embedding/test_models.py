import os
import shutil
import sys

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from docbarge.api import Settings, UsageError, extract
from docbarge.embedding import models
from docbarge.embedding.models import as_model_name, encoder_of, find_model
from docbarge.model.vectors import PACKED
from tests.making import read_records
from tests.models import MODEL, UNCONVERTED
from tests.running import run


def nearness(one, other):
    one, other = one.astype(float), other.astype(float)
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of a model, and an empty cache."""
    found = snapshot_download(MODEL, ignore_patterns="onnx/model.onnx")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return shutil.copytree(found, tmp_path / "model", ignore=shutil.ignore_patterns("model.onnx"))


@pytest.mark.matrix
def test_a_converted_model_gives_the_vectors_of_its_published_graph(folder):
    published, converted = (encoder_of(find_model(name)) for name in (str(folder), UNCONVERTED))
    for text in ("The ferry leaves at dawn.", "Harbour dues are paid by the ton. " * 200):
        assert nearness(published.of_passage(text), converted.of_passage(text)) > 0.97


@pytest.mark.matrix
@pytest.mark.parametrize("name", [models.DEFAULT_MODEL, "intfloat/e5-small-v2"])
def test_a_question_is_nearest_to_its_answer(name):
    encoder = encoder_of(find_model(name))
    texts = ["Dogs are not allowed in the flat.", "The rent is due monthly.", "The ferry leaves at dawn."]
    question = encoder.of_question("Can I keep a pet?")
    assert max(texts, key=lambda text: nearness(question, encoder.of_passage(text))) == texts[0]
    assert (encoder.knows("en"), encoder.knows("de")) == (True, False)
    assert encoder.usage.question_prefix == ("query: " if "e5" in name else "")


def test_a_folder_is_the_same_model_wherever_it_lies_until_it_changes(folder, archive, records, tmp_path):
    (archive / "a.txt").write_text("The ferry leaves at dawn.")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    run("extract", archive, records, "--enrich", "meaning", "--model", folder, env=offline)
    moved = folder.rename(tmp_path / "moved")
    assert extract(archive, records, settings=Settings(model=moved)).enriched == {}

    shutil.rmtree(tmp_path / "cache")
    (moved / "README.md").write_text("---\nlanguage: [en, de]\n---\n")
    (archive / "b.txt").write_text("The crane lifts.")
    assert "has changed" in extract(archive, records).enrichers_lack["meaning"]
    assert PACKED not in read_records(records)["b.txt"].meta
    assert extract(archive, records, settings=Settings(model=moved)).enriched == {"meaning": 2}


def test_what_is_no_model_is_refused_before_anything_is_written(archive, records, tmp_path, monkeypatch):
    def refusal(**settings):
        with pytest.raises(UsageError) as raised:
            extract(archive, records, settings=Settings(**settings))
        assert not records.exists()
        return str(raised.value)

    (archive / "a.txt").write_text("words")
    assert "goes with --enrich meaning" in refusal(model=MODEL)
    assert "no name on huggingface.co" in refusal(enrich="meaning", model="minilm")
    assert "does not exist" in refusal(enrich="meaning", model=tmp_path / "none")
    assert "holds no model" in refusal(enrich="meaning", model=tmp_path)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    assert "cannot use the model" in refusal(enrich="meaning", model=tmp_path)
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    assert "docbarge[meaning]" in refusal(enrich="meaning")


def test_without_the_internet_the_error_names_the_way_out(archive, records, tmp_path):
    (archive / "a.txt").write_text("words")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert (
        "give that as --model"
        in run("extract", archive, records, "--enrich", "meaning", env=offline, code=2).stderr
    )


def test_a_models_page_names_it_too():
    assert as_model_name(f"https://huggingface.co/{MODEL}/") == MODEL
    assert as_model_name("./model") == os.path.abspath("model")


def test_nothing_of_it_is_imported_unless_it_is_used():
    script = "import sys, docbarge.api, docbarge.cli.commands; print(*sys.modules)"
    imported = run("-c", script, program=[sys.executable]).stdout.split()
    assert {"numpy", "onnxruntime", "huggingface_hub", "docbarge.embedding", "mcp"}.isdisjoint(imported)
