"""Runs a model's graph on a list of passages, with one thread for each core, and keeps nothing."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

folder, passages, cores = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes()), int(sys.argv[3])
tokenizer, options = Tokenizer.from_file(folder / "tokenizer.json").compile(), onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(folder / "model.onnx", options)


def embed(passage: str) -> None:
    ids = np.array(
        [tokenizer.encode(" ".join(passage.split()), padding=None, truncation=Truncation(512)).ids]
    )
    given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    session.run(None, {one.name: given[one.name] for one in session.get_inputs()})


with ThreadPoolExecutor(cores) as threads:
    list(threads.map(embed, passages))
