import pytest

from docbarge.formats.ocr.tesseract import install_advice


def install(folder, name, script=""):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("manager", "command"),
    [
        ("apt", "sudo apt install tesseract-ocr tesseract-ocr-chi-sim"),
        ("dnf", "sudo dnf install tesseract tesseract-langpack-chi_sim"),
        ("brew", "brew install tesseract tesseract-lang"),
    ],
)
def test_the_install_command_suits_the_system(tmp_path, monkeypatch, manager, command):
    install(tmp_path, manager)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install_advice("chi_sim") == f"Tesseract is not installed: run `{command}`."


def test_only_the_absent_languages_are_named(tmp_path, monkeypatch):
    install(tmp_path, "tesseract", "echo 'List of available languages (2):'; echo eng; echo deu")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install_advice("eng+deu") == ""
    assert install_advice("eng+fra") == "Tesseract lacks fra: run `sudo apt install tesseract-ocr-fra`."
