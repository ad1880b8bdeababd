"""Builds an ONNX graph from the weights of a BERT or RoBERTa encoder, so that no model needs torch."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_CONTRIBUTED = "com.microsoft"  # the domain of onnxruntime's own operators
# Seven bits. With eight, sums overflow on processors that have AVX2 but not VNNI.
_LARGEST_WEIGHT = 63


def converted(weights: Path, config: Mapping[str, Any]) -> bytes:
    """Returns a graph from `input_ids` of one text to its last hidden states, with 8-bit arithmetic."""
    graph = _Graph(load_file(weights), config)
    states = graph.embeddings()
    for number in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{number}")
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIBUTED, 1)],
    )
    return bytes(model.SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights = {re.sub(r"^(ro)?berta?\.", "", name): one for name, one in weights.items()}
        self._config = config

    def embeddings(self) -> str:
        table, scales = _rounded(self._weight("embeddings.word_embeddings.weight"), 127)
        rows = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", rows, self._node("Gather", scales[:, None], "input_ids"))
        # RoBERTa counts positions from after its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        positions = self._weight("embeddings.position_embeddings.weight")[None, first:]
        positions = positions + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", "input_ids", start=1)
        used = self._node("Slice", positions, np.array([0]), length, np.array([1]))
        return self._normalised_sum(words, used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = [self._dense(states, f"{name}.attention.self.{one}") for one in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, domain=_CONTRIBUTED, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._normalised_sum(attended, states, f"{name}.attention.output")
        inner = self._node(
            "Gelu", self._dense_by_token(states, f"{name}.intermediate.dense"), domain=_CONTRIBUTED
        )
        return self._normalised_sum(
            self._dense_by_token(inner, f"{name}.output.dense"), states, f"{name}.output"
        )

    def _dense(self, states: str, name: str) -> str:
        return self._node("Add", self._product(states, name), self._weight(f"{name}.bias"))

    def _dense_by_token(self, states: str, name: str) -> str:
        """Scales each token first. A few have huge values here, and rounding would erase all the others."""
        largest = self._node("ReduceMax", self._node("Abs", states), np.array([-1]))
        product = self._node("Mul", self._product(self._node("Div", states, largest), name), largest)
        return self._node("Add", product, self._weight(f"{name}.bias"))

    def _product(self, states: str, name: str) -> str:
        weights, scales = _rounded(self._weight(f"{name}.weight"), _LARGEST_WEIGHT)
        return self._node("DynamicQuantizeMatMul", states, weights.T, scales, domain=_CONTRIBUTED)

    def _normalised_sum(self, one: str, other: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._node("Add", one, other)
        return self._node("LayerNormalization", total, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [result := f"n{len(self.nodes)}"], **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, name := f"c{len(self.constants)}"))
        return name


def _rounded(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Returns a matrix as small whole numbers, and the factor of each row. It overwrites `rows`."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / largest
    rows /= scales[:, None]
    return np.rint(rows, out=rows).astype(np.int8), scales
