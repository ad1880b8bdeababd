"""Compiling Java files with ecj, which needs no JDK."""

import os
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from docbarge.errors import DocbargeError
from docbarge.jvm import maven
from docbarge.jvm.java import QUICK_START, Java, environment

[COMPILER] = maven.read_lock(Path(__file__).with_name("compiler.lock"))


def build_jar(
    sources: Sequence[Path], libraries: Iterable[Path], jar: Path, java: Java, compiler: Path
) -> None:
    """Compiles `sources` against `libraries` into `jar`. `compiler` is the downloaded jar of COMPILER."""
    with tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
        # The compiler reads brackets in a path as its own syntax, so it is given only relative ones.
        names = [source.name for source in sources]
        for source in sources:
            Path(scratch, source.name).write_bytes(source.read_bytes())
        class_path = os.pathsep.join(os.path.relpath(library, scratch) for library in sorted(libraries))
        options = ["-17", "-proc:none", "-nowarn", "-encoding", "UTF-8", "-cp", class_path, "-d", "."]
        compiled = subprocess.run(
            [java.program, *QUICK_START, "-jar", compiler, *options, *names],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            cwd=scratch,
            env=environment(),
        )
        if compiled.returncode:
            raise DocbargeError(
                f"cannot compile {', '.join(names)} with {java.program}. Set JAVA_HOME to another Java. "
                f"The compiler said:\n{compiled.stdout.strip()[:2000]}"
            )
        with zipfile.ZipFile(jar, "w", strict_timestamps=False) as members:
            for file in sorted(Path(scratch).rglob("*.class")):
                members.write(file, file.relative_to(scratch))
