"""The code that a task needs, as one zip for PYTHONPATH. With it, a node needs only Python."""

import importlib.util
import io
import zipfile
from pathlib import Path

BUNDLE = "docbarge.zip"


def make_bundle(*more_packages: str) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
        for package in ("docbarge", "urllib3", *more_packages):
            spec = importlib.util.find_spec(package)
            assert spec and spec.origin, f"{package} is a dependency"
            folder = Path(spec.origin).parent
            for file in sorted(folder.rglob("*.py")):
                bundle.writestr(str(file.relative_to(folder.parent)), file.read_bytes())
    return content.getvalue()
