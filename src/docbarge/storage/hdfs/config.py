"""Hadoop's client configuration."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from docbarge.errors import UsageError

SYSTEM_FOLDER = Path("/etc/hadoop/conf")
PASSWORD_FILE = "docbarge.password.file"  # a setting that only the sandbox has
_FILES = ("core-site.xml", "hdfs-site.xml")
_INCLUDE = "{http://www.w3.org/2001/XInclude}"
_VARIABLE = re.compile(r"\$\{([^${}\s]+)\}")
_DEEPEST = 20  # Hadoop's own limit for variables within variables


@dataclass(frozen=True)
class HadoopConfig:
    folder: Path | None = None
    values: dict[str, str] = field(default_factory=dict)

    def get(self, name: str) -> str:
        """Returns a setting with its ${variables} expanded, or an empty string if it is not set."""
        value = self.values.get(name, "")
        for _ in range(_DEEPEST):
            value = _VARIABLE.sub(self._variable, value)
        if unknown := _VARIABLE.search(value):
            raise UsageError(f"{name} in {self.folder} uses {unknown[0]}, which has no value. Set it.")
        return value.strip()

    def items(self, name: str) -> list[str]:
        return self.get(name).replace(",", " ").split()

    def _variable(self, match: re.Match[str]) -> str:
        if not (named := re.fullmatch(r"env\.(\w+)(?:(:?-)(.*))?", match[1])):
            return self.values.get(match[1], match[0])
        name, operator, default = named.groups()
        if operator == ":-":
            return os.environ.get(name) or default
        return os.environ.get(name, default if operator else match[0])


def read_config() -> HadoopConfig:
    folder = _folder()
    if folder is None:
        return HadoopConfig()
    values, final = {}, set()
    for file in (folder / name for name in _FILES if (folder / name).exists()):
        for name, value, is_final in _properties(file):
            if name not in final:
                values[name] = value
            if is_final:
                final.add(name)
    return HadoopConfig(folder, values)


def _folder() -> Path | None:
    if named := os.environ.get("HADOOP_CONF_DIR"):
        # Falling back on another folder could mean writing to another cluster.
        if not os.path.isdir(named):
            raise UsageError(f"HADOOP_CONF_DIR is {named}, which is not a folder. Fix it, or unset it.")
        return Path(named)
    home = os.environ.get("HADOOP_HOME")
    folders = [Path(home, "etc", "hadoop"), SYSTEM_FOLDER] if home else [SYSTEM_FOLDER]
    return next(filter(os.path.isdir, folders), None)


def _properties(file: Path, depth: int = 0) -> Iterator[tuple[str, str, bool]]:
    """Yields (name, value, whether it is final) for each property, following XIncludes."""
    if depth > _DEEPEST:
        raise UsageError(f"cannot read {file}: it includes itself. Fix it.")
    try:
        root = ElementTree.parse(file).getroot()
    except (OSError, ElementTree.ParseError) as error:
        why = getattr(error, "strerror", error)
        raise UsageError(f"cannot read {file}: {why}. Fix it, or change HADOOP_CONF_DIR.") from None
    for element in root.iter():
        if element.tag == f"{_INCLUDE}include":
            included = file.parent / element.get("href", "").removeprefix("file:")
            if included.exists() or element.find(f"{_INCLUDE}fallback") is None:
                yield from _properties(included, depth + 1)
        elif element.tag == "property":
            name, value, final = (
                element.findtext(key, element.get(key, "")).strip() for key in ("name", "value", "final")
            )
            if value:
                yield name, value, final == "true"
