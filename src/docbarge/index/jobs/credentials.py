"""A server's address and credentials on their way to a job. They never enter its configuration."""

import json
from dataclasses import asdict, replace

from docbarge.elastic.target import Target

FILE = "target.json"
VARIABLE = "DOCBARGE_JOB_TARGET"


def pack(target: Target) -> str:
    """The proxy is for this machine alone."""
    return json.dumps(asdict(replace(target, proxy="")))


def unpack(packed: str) -> Target:
    fields = json.loads(packed)
    return Target(**fields | {"urls": tuple(fields["urls"])})
