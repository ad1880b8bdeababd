"""The real models that the tests use. They are fetched from huggingface.co once."""

import os

# The smallest that has its own ONNX file. It knows only English.
MODEL = "Xenova/all-MiniLM-L6-v2"
# The same weights as they were trained, which docbarge must convert.
UNCONVERTED = "sentence-transformers/all-MiniLM-L6-v2"
MEANING = ("--enrich", "meaning", "--model", MODEL)

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
