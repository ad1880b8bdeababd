"""Deciding what a run does. `ingest`, `extract`, `verify` and a dry run all make the same plan."""
