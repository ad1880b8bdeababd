"""Maven artifacts, pinned by SHA-256 and cached once per user."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests

from docbarge import home
from docbarge.errors import DocbargeError, UsageError
from docbarge.jvm.locking import exclusive
from docbarge.report import SILENT, Progress, Reporter

CENTRAL = "https://repo.maven.apache.org/maven2"
MIRROR_VARIABLE = "DOCBARGE_MAVEN_MIRROR"

_PAUSES = (0.0, 0.5, 2.0)  # seconds before each attempt
_TIMEOUT = (10, 30)  # seconds to connect, and of silence
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Artifact:
    group: str
    name: str
    version: str
    packaging: str
    size: int
    sha256: str
    classifier: str = ""

    @property
    def file_name(self) -> str:
        return "-".join(filter(None, [self.name, self.version, self.classifier])) + f".{self.packaging}"

    @property
    def path(self) -> str:
        """Its place in a Maven repository."""
        return "/".join([*self.group.split("."), self.name, self.version, self.file_name])


class _BadCopy(Exception):
    """A download attempt failed, and may be retried."""


def read_lock(file: Path) -> list[Artifact]:
    """Read lines of `group:name:version:packaging[:classifier] size sha256`."""
    artifacts = []
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            coordinate, size, sha256 = line.split()
            group, name, version, packaging, *classifier = coordinate.split(":")
            artifacts.append(Artifact(group, name, version, packaging, int(size), sha256, *classifier))
    return artifacts


def fetch(artifacts: Sequence[Artifact], label: str, reporter: Reporter = SILENT) -> list[Path]:
    """Returns the artifacts' files in order, downloading any that are missing from the cache or damaged."""
    cache = home.cache_folder() / "maven"
    try:
        if any(not _is_intact(cache, artifact) for artifact in artifacts):
            home.make_private(cache)
            with exclusive(cache / ".lock", reporter, "Waiting for another docbarge's download"):
                _download_missing(cache, artifacts, label, reporter)
    except OSError as error:
        raise DocbargeError(
            f"cannot keep downloads in {cache}: {error}. Make room there, "
            "or set XDG_CACHE_HOME to a folder that you can write to."
        ) from error
    return [cache / artifact.path for artifact in artifacts]


def _is_intact(cache: Path, artifact: Artifact) -> bool:
    try:
        with (cache / artifact.path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == artifact.sha256
    except FileNotFoundError:
        return False


def _download_missing(cache: Path, artifacts: Sequence[Artifact], label: str, reporter: Reporter) -> None:
    missing = [artifact for artifact in artifacts if not _is_intact(cache, artifact)]
    if not missing:
        return
    source = _source()
    total = sum(artifact.size for artifact in missing)
    with requests.Session() as session, reporter.step(f"Downloading {label}", "bytes", total) as progress:
        for artifact in missing:
            _download(session, source, artifact, cache / artifact.path, _HighWater(progress))


def _source() -> str | Path:
    mirror = os.environ.get(MIRROR_VARIABLE) or CENTRAL
    if mirror.startswith(("http://", "https://")):
        return mirror.rstrip("/")
    folder = Path(unquote(urlsplit(mirror).path) if mirror.startswith("file:") else mirror).expanduser()
    if not folder.is_dir():
        raise UsageError(
            f"{MIRROR_VARIABLE} is {_without_password(mirror)}, which is neither an http(s) URL nor a "
            "folder. Correct it, or unset it to use Maven Central."
        )
    return folder


class _HighWater:
    """Counts each byte of a file once, however many attempts it takes."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._counted = 0

    def reach(self, size: int) -> None:
        if size > self._counted:
            self._progress.advance(size - self._counted)
            self._counted = size


def _download(
    session: requests.Session, source: str | Path, artifact: Artifact, target: Path, mark: _HighWater
) -> None:
    home.make_private(target.parent)
    # The name is fixed, so a partial file left by a killed process is overwritten. The caller holds the lock.
    partial = target.with_name(f"{target.name}.part")
    reason = ""
    for pause in _PAUSES if isinstance(source, str) else _PAUSES[:1]:
        time.sleep(pause)
        try:
            _copy(_chunks(session, source, artifact), artifact, partial, mark)
            partial.replace(target)
            return
        except _BadCopy as error:
            reason = str(error)
        finally:
            partial.unlink(missing_ok=True)
    raise DocbargeError(
        _without_password(
            f"cannot download {source}/{artifact.path}: {reason}. Check the connection and try again, "
            f"or set {MIRROR_VARIABLE} to a Maven mirror's URL or to a folder that holds the file."
        )
    )


def _copy(chunks: Iterator[bytes], artifact: Artifact, partial: Path, mark: _HighWater) -> None:
    digest = hashlib.sha256()
    size = 0
    with partial.open("wb") as file:
        for chunk in chunks:
            size += len(chunk)
            if size > artifact.size:
                raise _BadCopy(f"it is longer than the expected {artifact.size} bytes")
            file.write(chunk)
            digest.update(chunk)
            mark.reach(size)
    if size < artifact.size:
        raise _BadCopy(f"it ended after {size} of {artifact.size} bytes")
    if digest.hexdigest() != artifact.sha256:
        raise _BadCopy(f"its SHA-256 is {digest.hexdigest()}, not the pinned {artifact.sha256}")


def _chunks(session: requests.Session, source: str | Path, artifact: Artifact) -> Iterator[bytes]:
    try:
        if isinstance(source, Path):
            with _local_file(source, artifact).open("rb") as file:
                yield from iter(lambda: file.read(_CHUNK), b"")
        else:
            with session.get(f"{source}/{artifact.path}", stream=True, timeout=_TIMEOUT) as response:
                if response.status_code != 200:
                    raise _BadCopy(f"the server answered {response.status_code} {response.reason}")
                yield from response.iter_content(_CHUNK)
    except requests.exceptions.ChunkedEncodingError as error:
        raise _BadCopy("the connection broke before the end of the file") from error
    except OSError as error:  # which includes the errors of requests
        raise _BadCopy(_root_cause(error)) from error


def _local_file(folder: Path, artifact: Artifact) -> Path:
    """Returns the artifact's path in a local mirror, which may be a flat folder or have Maven's layout.

    A flat folder is convenient for files that were copied to an offline machine.
    """
    loose = folder / artifact.file_name
    return loose if loose.is_file() else folder / artifact.path


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


def _without_password(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
