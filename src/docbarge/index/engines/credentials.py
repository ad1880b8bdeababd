"""Serializes a server's address and credentials for a job. They are never put in the job's configuration."""

import json
import os
import re
from dataclasses import asdict, replace
from pathlib import Path

from docbarge.elastic.aws import with_own_keys
from docbarge.elastic.target import Target

FILE = "target.json"
VARIABLE = "DOCBARGE_JOB_TARGET"
# As a task's --target, this means that Hadoop carries it with the job's tokens.
IN_TOKENS = "tokens"

_SECRET = "docbarge-target"


def pack(target: Target) -> str:
    """Returns the target as JSON. The proxy is left out, because it applies only to this machine."""
    return json.dumps(asdict(replace(with_own_keys(target), proxy="")))


def as_hadoop_secrets(target: Target) -> str:
    """Returns the content of a file for `mapreduce.job.credentials.json`."""
    return json.dumps({_SECRET: f"<{_SECRET}>{pack(target).encode().hex()}</{_SECRET}>"})


def of_task(place: str) -> Target:
    """Returns the target from a file, or from a container's tokens, which YARN deletes when it ends."""
    if place != IN_TOKENS:
        return unpack(Path(place).read_text("utf-8"))
    # Hadoop has two formats for this file, and both hold a secret's bytes as they are.
    tokens = Path(os.environ["HADOOP_TOKEN_FILE_LOCATION"]).read_text("latin-1")
    (secret,) = re.findall(f"<{_SECRET}>([0-9a-f]+)</", tokens)
    return unpack(bytes.fromhex(secret).decode())


def unpack(packed: str) -> Target:
    fields = json.loads(packed)
    return Target(**fields | {name: tuple(fields[name]) for name in ("urls", "aws_keys")})
