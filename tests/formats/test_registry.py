"""A format takes two files, as the architecture page says."""

import re
import shutil
import textwrap

from tests.making import write_zip
from tests.running import CHECKOUT, run_json


def test_the_example_of_a_new_format_works(tmp_path):
    section = (CHECKOUT / "docs/architecture.md").read_text().partition("## Add a format")[2]
    reader, row = re.findall(r"```python\n(.*?)```", section.partition("\n## ")[0], re.S)
    formats = shutil.copytree(CHECKOUT / "src/docbarge", tmp_path / "src/docbarge") / "formats"
    (formats / "recipe.py").write_text(reader)
    registry, last = formats / "registry.py", "    def __init__(self, row"
    registry.write_text(registry.read_text().replace(last, textwrap.indent(row, "    ") + last))
    file = write_zip(tmp_path / "a.zip", {"soup.recipe": "Fish soup\nBoil the fish."})
    (member,) = run_json("inspect", file, env={"PYTHONPATH": str(tmp_path / "src")})["members"]
    assert (member["type"], member["title"], member["text"]) == (
        "text/x-recipe",
        "Fish soup",
        "Boil the fish.",
    )
