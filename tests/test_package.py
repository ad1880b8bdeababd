"""docbarge as users install it."""

import re
import shutil
import sys
import zipfile

from tests.running import CHECKOUT, run


def test_the_wheel_holds_every_file_of_the_package_and_runs(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        CHECKOUT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
    )
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    package = {str(p.relative_to(source / "src")) for p in (source / "src").rglob("*") if p.is_file()}
    run("--wheel", "--no-isolation", "--outdir", tmp_path, source, program=[sys.executable, "-m", "build"])
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("docbarge/")} == package
        wheel.extractall(tmp_path / "site")
    example = CHECKOUT / "examples/archive/handbooks/reading-room.pdf"
    assert "Pencils only" in run("inspect", example, env={"PYTHONPATH": str(tmp_path / "site")}).stdout


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5 matches `(?:...)*+` wrongly, and the equivalent `(?>(?:...)*)` rightly."""
    sources = (CHECKOUT / "src").rglob("*.py")
    assert [file.name for file in sources if re.search(r"(?<!\\)\)[*+?]\+", file.read_text())] == []


def test_the_constraints_are_plain_pins():
    lines = (CHECKOUT / "constraints.txt").read_text().splitlines()
    assert lines
    assert [line for line in lines if "==" not in line or "/" in line] == []
