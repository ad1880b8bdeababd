"""Importing this lets mrjob run on newer Pythons: 3.12 removed `distutils`, and 3.13 removed `pipes`."""

import re
import shlex
import shutil
import sys
from types import ModuleType


def _loose_version(version: str) -> list[tuple[int, str]]:
    parts = re.findall(r"\d+|[^\W\d]+", version)
    return [(int(part), "") if part.isdigit() else (-1, part) for part in parts]


def _register(name: str, **members: object) -> None:
    module = ModuleType(name)
    vars(module).update(members)
    sys.modules.setdefault(name, module)


if sys.version_info >= (3, 12):
    _register("pipes", quote=shlex.quote)
    _register("distutils.spawn", find_executable=lambda name, path=None: shutil.which(name, path=path))
    _register("distutils.version", LooseVersion=_loose_version)
