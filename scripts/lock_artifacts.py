"""Print a lock file for Maven artifacts: each one's coordinate, size and SHA-256. Needs `mvn`.

    python scripts/lock_artifacts.py --alone org.eclipse.jdt:ecj:3.42.0 > FILE.lock

A lock file's first line has the arguments that made it.
"""

import argparse
import hashlib
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

_LIST = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:list"
_RESOLVED = re.compile(r"^ +(\S+):(?:compile|runtime):(/.*?)(?: -- module .*)?$", re.MULTILINE)


def pom(coordinates: list[str], excluded: list[str]) -> str:
    def elements(names: tuple[str, ...], coordinate: str) -> str:
        pairs = zip(names, coordinate.split(":"), strict=False)
        return "".join(f"<{name}>{value}</{name}>" for name, value in pairs)

    names = ("groupId", "artifactId", "version", "type", "classifier")
    exclusions = "".join(f"<exclusion>{elements(names, pattern)}</exclusion>" for pattern in excluded)
    dependencies = "".join(
        f"<dependency>{elements(names, coordinate)}<exclusions>{exclusions}</exclusions></dependency>"
        for coordinate in coordinates
    )
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{elements(names, 'docbarge:lock:1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def resolve(project: str) -> list[tuple[str, Path]]:
    """The run-time artifacts, as Maven names them, with their files."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(project, encoding="utf-8")
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=list"]
        command = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", _LIST, *options]
        subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
        listing = Path(folder, "list").read_text(encoding="utf-8")
    return [(name, Path(file)) for name, file in _RESOLVED.findall(listing)]


def line(name: str, file: Path) -> str:
    group, artifact, packaging, *classifier, version = name.split(":")
    content = file.read_bytes()
    coordinate = ":".join([group, artifact, version, packaging, *classifier])
    return f"{coordinate} {len(content)} {hashlib.sha256(content).hexdigest()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("coordinates", nargs="+", metavar="GROUP:NAME:VERSION[:PACKAGING[:CLASSIFIER]]")
    parser.add_argument("--alone", action="store_true", help="leave out all dependencies")
    parser.add_argument("--exclude", action="append", default=[], metavar="GROUP:NAME", help="NAME may be *")
    arguments = parser.parse_args()
    resolved = resolve(pom(arguments.coordinates, ["*:*"] if arguments.alone else arguments.exclude))
    print(f"# scripts/lock_artifacts.py {shlex.join(sys.argv[1:])}")
    print("# group:name:version:packaging[:classifier] size sha256")
    print("\n".join(sorted(line(name, file) for name, file in resolved)))


if __name__ == "__main__":
    main()
