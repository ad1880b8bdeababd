"""The fields and analysis that docbarge gave an index, in a form that can be compared with the server's.

An index keeps them in its `_meta`, so that any later release can tell what was changed by hand.
"""

import hashlib
import json
from typing import Any

Tree = dict[str, Any]

_LONGEST_KEPT = 500  # characters of JSON. Every search reads `_meta`, so a longer value is kept as a digest


def definitions_of(settings: Tree, mappings: Tree) -> Tree:
    """Returns the analysis and the mapping as one tree, with the dynamic templates by name."""
    templates = {name: one for named in mappings.get("dynamic_templates", []) for name, one in named.items()}
    rest = {key: value for key, value in mappings.items() if key != "_meta"}
    return rest | {"analysis": settings.get("analysis", {}), "dynamic_templates": templates}


def comparable(value: Any) -> Any:
    """Evens out what servers change: they return settings as strings, and may omit the type `object`."""
    if value is None:
        return None
    if isinstance(value, dict):
        return {key: comparable(one) for key, one in value.items() if (key, one) != ("type", "object")}
    if isinstance(value, list):
        value = list(map(comparable, value))
    elif not isinstance(value, str):
        value = json.dumps(value)
    text = json.dumps(value, sort_keys=True)
    return value if len(text) <= _LONGEST_KEPT else f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:16]}"
