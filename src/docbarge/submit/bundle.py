"""The code that a task needs, as one zip for PYTHONPATH. With it, a node needs only Python."""

import importlib.metadata
import importlib.util
import io
import zipfile
from pathlib import Path

BUNDLE = "docbarge.zip"
_PACKAGES = ("docbarge", "elasticsearch", "elastic_transport", "urllib3", "certifi", "pathspec")


def make_bundle(*more_packages: str) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
        for package in (*_PACKAGES, *more_packages):
            spec = importlib.util.find_spec(package)
            assert spec and spec.origin, f"{package} is a dependency"
            folder = Path(spec.origin).parent
            if not spec.submodule_search_locations:  # a single module
                bundle.writestr(f"{package}.py", Path(spec.origin).read_bytes())
                continue
            for file in sorted([*folder.rglob("*.py"), *folder.glob("*.pem")]):
                if not file.is_relative_to(folder / "dsl"):  # a large part of the client that is not used
                    bundle.writestr(str(file.relative_to(folder.parent)), file.read_bytes())
        # The Elasticsearch client looks up urllib3's version when it is imported.
        version = importlib.metadata.version("urllib3")
        bundle.writestr(f"urllib3-{version}.dist-info/METADATA", f"Name: urllib3\nVersion: {version}\n")
    return content.getvalue()
