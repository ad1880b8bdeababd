import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from docbarge.jvm.account import create_unprivileged
from tests.programs import missing


@pytest.fixture
def bare_python():
    """Gives a Python of some version that has nothing installed, and that the sandbox's tasks can run."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)

        def make(version):
            python = Path(folder, version, "bin", "python")
            for directory in os.get_exec_path():
                if base := shutil.which(f"python{version}", path=directory):
                    made = subprocess.run(
                        [base, "-m", "venv", "--without-pip", python.parents[1]],
                        umask=0o022,
                        capture_output=True,
                    )
                    try:
                        if made.returncode == 0:
                            subprocess.run(
                                [python, "-c", ""],
                                check=True,
                                cwd="/",
                                **create_unprivileged().popen_options(),
                            )
                            return python
                    except (OSError, subprocess.CalledProcessError):
                        pass
                    shutil.rmtree(python.parents[1], ignore_errors=True)
            return missing(f"a python{version} that the sandbox's user can run")

        yield make
