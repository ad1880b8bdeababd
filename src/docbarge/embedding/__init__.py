"""Models that turn a passage or a question into a vector. They need the extra `meaning`."""
