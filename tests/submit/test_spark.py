"""The settings for encryption in the spark-submit command."""

import sys
from dataclasses import replace

import pytest

from docbarge.storage.local import LocalStore
from docbarge.submit.spark import SparkOptions
from docbarge.submit.watch import run_job
from tests.running import Listening

AUTHENTICATE, ENCRYPT = "spark.authenticate", "spark.network.crypto.enabled"
SHUFFLE, VERSION = "spark.shuffle.service.enabled", "spark.network.crypto.authEngineVersion"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    for name in ("bin/spark-submit", "conf/spark-defaults.conf"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    for name in ("SPARK_HOME", "HADOOP_CONF_DIR"):
        monkeypatch.setenv(name, str(tmp_path))

    def make(master, *arguments, site=""):
        (tmp_path / "conf/spark-defaults.conf").write_text(site)
        return SparkOptions(master, arguments=arguments).launch(LocalStore(tmp_path), 1, [], [], {})

    return make


def given(launch):
    return dict(word.split("=", 1) for word in launch.command if word.startswith("spark."))


@pytest.mark.parametrize("master", ["local", "local[2]", "yarn", "k8s://https://cluster"])
def test_a_spark_that_makes_a_secret_encrypts(launch, master):
    made = launch(master, site=f"# {ENCRYPT} false")
    assert given(made).items() >= {(AUTHENTICATE, "true"), (ENCRYPT, "true"), (VERSION, "2")}
    assert not made.warning


def test_the_users_own_settings_win_wherever_they_are(launch, tmp_path, monkeypatch):
    (own := tmp_path / "own.conf").write_text(f"{ENCRYPT} : false \n")
    launches = [
        launch("yarn", site=f"{ENCRYPT}=false"),
        launch("yarn", "--properties-file", str(own)),
        launch("yarn", f"--properties-file={own}"),
        launch("yarn", f"--conf={ENCRYPT}=false", site=f"{ENCRYPT} true"),
    ]
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", f"-Xss4m -D{ENCRYPT}=false")
    for made in [*launches, launch("yarn")]:
        assert not given(made).keys() & {AUTHENTICATE, ENCRYPT}
        assert f"turn off {ENCRYPT}" in made.warning
    assert not launch("yarn", "-c", f"{ENCRYPT}=true").warning
    assert not launch("local").warning


def test_a_shuffle_service_is_sent_only_what_it_can_answer(launch):
    made = launch("yarn", site=f"{SHUFFLE} true")
    assert AUTHENTICATE not in given(made)
    assert f"--conf {SHUFFLE}=false" in made.warning
    assert given(launch("yarn", "--conf", f"{SHUFFLE}=false", site=f"{SHUFFLE} true"))[ENCRYPT] == "true"
    settings = given(launch("yarn", site=f"{SHUFFLE} true\n{AUTHENTICATE} true"))
    assert settings.keys() & {ENCRYPT, VERSION, SHUFFLE} == {ENCRYPT}


def test_a_standalone_cluster_is_warned_of_once_in_a_run_unless_it_encrypts(launch):
    made = replace(launch("spark://master:7077"), command=[sys.executable, "-c", ""])
    for reporter in (Listening(), Listening()):
        for _ in range(2):
            run_job(made, lambda: True, reporter)
        assert ["unencrypted" in problem for problem in reporter.problems] == [True]
    assert AUTHENTICATE not in given(launch("spark://master:7077"))
    for site in (f"{AUTHENTICATE} true\n{ENCRYPT} true", "spark.ssl.rpc.enabled true"):
        assert not launch("spark://master:7077", site=site).warning
