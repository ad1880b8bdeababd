"""Running a prepared model."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it when it is imported

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

GRAPH, TOKENIZER, USAGE = "model.onnx", "tokenizer.json", "usage.json"

Vector = NDArray[np.int8]


@dataclass(frozen=True)
class Usage:
    """How a model is meant to be used."""

    languages: list[str]  # ISO 639 codes; empty if it knows all
    max_tokens: int
    pools_by_mean: bool  # or else the first token stands for the text
    question_prefix: str = ""
    passage_prefix: str = ""


class Encoder:
    """Takes one text at a time, so that no vector depends on other texts. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.usage = Usage(**json.loads((folder / USAGE).read_bytes()))
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._truncation = Truncation(self.usage.max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # errors are raised, and need not be printed too
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]

    def knows(self, language: str) -> bool:
        return not self.usage.languages or language.partition("-")[0] in self.usage.languages

    def of_question(self, question: str) -> Vector:
        return self._vector(self.usage.question_prefix + question)

    def of_passage(self, passage: str) -> Vector:
        return self._vector(self.usage.passage_prefix + passage)

    def _vector(self, text: str) -> Vector:
        tokens = self._tokenizer.encode(
            " ".join(text.split()), encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        ids = np.array([tokens.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        if states.ndim == 2:  # some graphs do the pooling themselves
            states = states.mean(axis=0) if self.usage.pools_by_mean else states[0]
        vector: Vector = np.rint(states * (127 / np.abs(states).max())).astype(np.int8)
        return vector
