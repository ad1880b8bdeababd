import os

import pytest

from docbarge.errors import UsageError
from docbarge.jvm import java
from docbarge.jvm.account import create_unprivileged


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with no Java, and a function that puts a stand-in for one on it."""
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "path" / "bin"))
    monkeypatch.setattr(java, "USUAL_HOMES", [f"{tmp_path}/usual/*"])

    def install(name, version):
        program = tmp_path / name / "bin" / "java"
        program.parent.mkdir(parents=True)
        properties = f"    java.home = {tmp_path / name}\n    java.specification.version = {version}"
        program.write_text(f"#!/bin/sh\necho '{properties}' >&2\n")
        program.chmod(0o755)
        return tmp_path / name

    return install


def test_java_home_comes_before_the_path_and_the_path_before_the_usual_places(install, monkeypatch):
    usual = install("usual/jdk", "17")
    assert java.find_java().home == usual
    on_path = install("path", "17")
    assert java.find_java().home == on_path
    named = install("my java", "21")
    monkeypatch.setenv("JAVA_HOME", str(named))
    assert java.find_java() == java.Java(named, 21)


def test_an_unsuitable_java_is_passed_over(install, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(install("new", "25")))
    install("path", "11")
    suitable = install("usual/jdk", "17")
    assert java.find_java().home == suitable


def test_elasticsearch_takes_a_java_that_is_too_new_for_hadoop(install):
    new = install("path", "25")
    assert java.find_java(versions=java.FOR_ELASTICSEARCH).home == new
    with pytest.raises(UsageError, match=r"Java 17 to 21: .* is Java 25"):
        java.find_java(versions=java.FOR_HADOOP)


def test_with_no_java_the_message_gives_the_install_command(install):
    with pytest.raises(UsageError, match=r"none is installed\. Install it with `.*install openjdk"):
        java.find_java()


def test_the_message_says_what_is_wrong_with_each_java(install, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "gone"))
    install("path", "1.8")
    install("usual/broken", "")
    with pytest.raises(UsageError, match=r"does not exist; .* is Java 8; .* does not run"):
        java.find_java()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs Java as another user")
def test_a_java_that_the_daemons_user_cannot_reach_is_passed_over(install):
    install("path", "17").chmod(0o700)
    with pytest.raises(UsageError, match="cannot be run by docbarge-sandbox"):
        java.find_java(create_unprivileged())
