"""The examples on the library's page, as they stand."""

import re
import sys

from tests.running import CHECKOUT, run


def test_the_examples_run_and_print_what_the_page_shows(server, index, tmp_path):
    page = (CHECKOUT / "docs/library.md").read_text().replace("harbour", index)
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    script = "\n".join(
        [f"import os; os.chdir({str(tmp_path)!r})", *re.findall(r"```python\n(.*?)```", page, re.S)]
    )
    printed = run("-c", script, program=[sys.executable]).stdout
    assert printed == "".join(re.findall(r"```text\n(.*?)```", page, re.S))
