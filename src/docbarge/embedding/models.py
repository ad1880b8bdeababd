"""Finding a model on huggingface.co or in a folder, and preparing it once in the cache folder."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from dataclasses import asdict
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from docbarge.errors import DocbargeError, UsageError
from docbarge.home import cache_folder, make_private
from docbarge.model.vectors import VectorModel

if TYPE_CHECKING:
    from docbarge.embedding.encoder import Encoder, Usage

DEFAULT_MODEL = "ibm-granite/granite-embedding-30m-english"
# A later commit of these is used only when it is named, as NAME@COMMIT.
_TESTED_REVISIONS = {DEFAULT_MODEL: "9b5b096411652ec1189c68fcfb90d0a82c5b45af"}

_PACKAGES = ("onnxruntime", "onnx", "tokenizers", "safetensors", "huggingface_hub")
_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", re.ASCII)
_WEIGHTS = "model.safetensors"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_CONVERTIBLE = ("bert", "roberta", "xlm-roberta")
_DESCRIBING = ["config*.json", "tokenizer.json", "modules.json", "sentence_bert_config.json", "1_Pooling/*"]
_MAX_TOKENS = 512


class NoModel(UsageError):
    """A model cannot be had or used on this machine."""


def as_model_name(typed: str) -> str:
    """Returns a folder as its absolute path, and a name on huggingface.co as it is."""
    if os.path.isdir(folder := os.path.expanduser(typed)) or folder.startswith(("/", ".")):
        return os.path.abspath(folder)
    name = re.sub(r"^(https?://)?(huggingface\.co|hf\.co)/", "", typed.strip()).rstrip("/")
    if name and not _NAME.fullmatch(name):
        raise UsageError(
            f"--model {typed} is no folder, and no name on huggingface.co such as {DEFAULT_MODEL}."
        )
    return name


def find_model(name: str) -> VectorModel:
    """Returns the model that a name stands for now, and prepares it."""
    _require_packages()
    if os.path.isabs(name):
        revision, key = "", _key_of_folder(Path(name))
    else:
        name, _, revision = name.partition("@")
        revision = _commit(name, revision or _TESTED_REVISIONS.get(name, ""))
        key = hashlib.sha256(f"{name.lower()}@{revision}".encode()).hexdigest()[:12]
    return VectorModel(
        name, revision, key, len(encoder_of(VectorModel(name, revision, key, 0)).of_question("a"))
    )


def encoder_of(model: VectorModel) -> "Encoder":
    """Raises NoModel if the model is not in the cache, and cannot be fetched."""
    return _loaded(prepared(model))


def prepared(model: VectorModel) -> Path:
    """Returns the folder with the model's graph, tokenizer and usage."""
    _require_packages()
    if not model.key.isalnum():
        raise NoModel(f"the model {model.name} has an invalid key.")
    if not (folder := cache_folder() / "models" / model.key).exists():
        with FileLock(make_private(folder.parent) / f"{model.key}.lock"):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    _prepare(model, make_private(draft := Path(scratch, "draft")))
                    draft.rename(folder)
    return folder


@lru_cache(4)
def _loaded(folder: Path) -> "Encoder":
    from docbarge.embedding.encoder import Encoder

    return Encoder(folder)


def _require_packages() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise NoModel("search by meaning needs more packages. Run `pip install 'docbarge[meaning]'`.")


def _prepare(model: VectorModel, draft: Path) -> None:
    from docbarge.embedding import encoder
    from docbarge.embedding.convert import converted

    if model.revision:
        source = _download(model, [*_DESCRIBING, "README.md"])
    elif _key_of_folder(source := Path(model.name)) != model.key:
        raise NoModel(f"the model in {source} has changed. To use it, ingest with --model again.")
    try:
        config = _json(source / "config.json")
        choices = _choices(config)
        if model.revision:
            next((one for one in choices if (_download(model, [one]) / one).exists()), None)
        weights = _weights_in(source, choices)
        graph = converted(weights, config) if weights.name == _WEIGHTS else weights.read_bytes()
        (draft / encoder.GRAPH).write_bytes(graph)
        shutil.copyfile(source / "tokenizer.json", draft / encoder.TOKENIZER)
        (draft / encoder.USAGE).write_text(json.dumps(asdict(_usage(model, source, config))), "utf-8")
        encoder.Encoder(draft).of_question("a")
    except DocbargeError:
        raise
    except Exception as error:  # the libraries that parse these files have no common class of errors
        raise NoModel(f"cannot use the model {model.name}: {error}") from None


def _choices(config: dict[str, Any]) -> tuple[str, ...]:
    """Returns the files that could hold the weights, the best first."""
    is_plain = (config.get("hidden_act"), config.get("position_embedding_type", "absolute")) == (
        "gelu",
        "absolute",
    )
    return (_WEIGHTS, *_GRAPHS) if is_plain and config.get("model_type") in _CONVERTIBLE else _GRAPHS


def _weights_in(source: Path, choices: tuple[str, ...]) -> Path:
    found = next((source / one for one in choices if (source / one).is_file()), None)
    if not (found and (source / "tokenizer.json").is_file()):
        raise NoModel(
            f"{source} holds no model that docbarge can run. That needs tokenizer.json, and either "
            "model.onnx or the config.json and model.safetensors of a BERT or RoBERTa encoder."
        )
    return found


def _key_of_folder(folder: Path) -> str:
    if not folder.is_dir():
        raise NoModel(f"the model's folder {folder} does not exist on this machine.")
    digest = hashlib.sha256()
    describing = sorted(path for pattern in _DESCRIBING for path in folder.glob(pattern))
    for path in [_weights_in(folder, _choices(_json(folder / "config.json"))), *describing]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    digest.update(" ".join(_languages(folder)).encode())
    return digest.hexdigest()[:12]


def _usage(model: VectorModel, source: Path, config: dict[str, Any]) -> "Usage":
    from docbarge.embedding.encoder import Usage

    pooling = _json(source / "1_Pooling/config.json")
    has_more_layers = any(one["type"].endswith("Dense") for one in _json(source / "modules.json"))
    if has_more_layers or pooling.get("pooling_mode_lasttoken") or pooling.get("pooling_mode_max_tokens"):
        raise NoModel(f"the model {model.name} needs more than mean or first-token pooling. Name another.")
    # The E5 models need these prefixes, and do not declare them.
    of_e5 = (
        {"query": "query: ", "passage": "passage: "}
        if re.search(r"(?i)\be5\b", Path(model.name).name)
        else {}
    )
    prompts = _json(source / "config_sentence_transformers.json").get("prompts") or of_e5
    return Usage(
        _languages(source, model.name if model.revision else ""),
        min(_MAX_TOKENS, config.get("max_position_embeddings", _MAX_TOKENS)),
        pools_by_mean=not pooling.get("pooling_mode_cls_token"),
        question_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
    )


def _languages(source: Path, on_hub: str = "") -> list[str]:
    """Returns the languages that the model card names. Without any, the model is taken for an English one."""
    from huggingface_hub import metadata_load, model_info

    if (file := source / "README.md").is_file():
        card: Any = metadata_load(file)
    else:
        card = on_hub and model_info(on_hub).card_data
    named = (card or {}).get("language")
    codes = [str(one).partition("-")[0] for one in (named if isinstance(named, list) else [named or "en"])]
    return sorted(set(codes) - {"multilingual"})


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise NoModel(f"{path} is not valid JSON: {error}.") from None


def _commit(name: str, revision: str) -> str:
    if re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    return _download(VectorModel(name, revision or "main", "", 0), ["config.json"]).name


def _download(model: VectorModel, patterns: list[str]) -> Path:
    """Returns the folder of the revision in the hub's own cache, which is named after the commit."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model.name, revision=model.revision, allow_patterns=patterns))
    except Exception as error:  # its own errors, its HTTP client's and the system's
        why = str(error).strip().partition("\n")[0].rstrip(".")
        raise NoModel(
            f"cannot fetch the model {model.name} from huggingface.co: {why}. Check its name. "
            "Without the internet, copy the model's files to a folder, and give that as --model."
        ) from None
