"""Errors that end a command. A message says what failed, on which input, and what to do."""


class DocbargeError(Exception):
    """The command could not finish."""

    exit_code = 3


class UsageError(DocbargeError):
    """The command, its options or the configuration are wrong."""

    exit_code = 2
