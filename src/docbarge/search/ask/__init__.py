"""Answering a plain question. The server finds likely texts, and their passages are ranked here."""
