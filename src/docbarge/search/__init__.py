"""Searching an index. `request.py` says what can be asked, and `run.py` answers it."""
