import subprocess

import pytest

from docbarge.pipeline.export.table import BYTE_ORDER_MARK, csv_line
from docbarge.spreadsheets import as_cell
from tests.programs import require


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("quay;=1+1;x", "quay;'=1+1;x"),
        ("=a; @b", "'=a;' @b"),
        ('a;"+1"', 'a;\'"+1"'),
        ("007", "'007"),
        ("Berg; Ida = 7-1", "Berg; Ida = 7-1"),
    ],
)
def test_only_what_would_not_stay_text_is_marked(text, cell):
    assert as_cell(text) == cell


@pytest.mark.matrix
@pytest.mark.parametrize("separator", [",", ";"])
def test_libreoffice_runs_no_formula(tmp_path, separator):
    values = ["=600+1", "quay;=600+2;x", "quay; =600+3;", 'quay;"=600+4";x', ["a", "=600+5", "b"], "quay;"]
    (file := tmp_path / "a.csv").write_bytes(BYTE_ORDER_MARK + csv_line(values) + b"=600+9\r\n")
    # The options split at the separator, trim spaces and evaluate formulas.
    reading = f"--infilter=CSV:{ord(separator)},34,76,1,,0,false,false,false,false,true,-1,true"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [require("soffice"), profile, "--headless", reading, "--convert-to", "html", file]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120, capture_output=True)
    shown = (tmp_path / "a.html").read_text()
    assert [number for number in range(601, 610) if f">{number}<" in shown] == [609]
