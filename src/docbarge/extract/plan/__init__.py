"""The archive's files against the records: what to read, what is gone, and which part holds what."""
