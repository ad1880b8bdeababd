"""Benchmarks. Run `python -m scripts.benchmark --help` from the checkout."""
