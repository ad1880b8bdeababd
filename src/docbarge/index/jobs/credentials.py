"""Serializes a server's address and credentials for a job. They are never put in the job's configuration."""

import json
from dataclasses import asdict, replace

from docbarge.elastic.target import Target

FILE = "target.json"
VARIABLE = "DOCBARGE_JOB_TARGET"


def pack(target: Target) -> str:
    """Returns the target as JSON. The proxy is left out, because it applies only to this machine."""
    return json.dumps(asdict(replace(target, proxy="")))


def unpack(packed: str) -> Target:
    fields = json.loads(packed)
    return Target(**fields | {"urls": tuple(fields["urls"])})
