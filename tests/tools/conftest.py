import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.prepared_data import write_bar_images

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="session")
def small_dbnet():
    return str(Path(__file__).with_name("small_dbnet.py"))


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """The data that `small_dbnet` names. Two processes split its five test images unevenly."""
    directory = tmp_path_factory.mktemp("workspace")
    write_bar_images(directory / "data/synth_images/train", 16)
    write_bar_images(directory / "data/synth_images/test", 5, seed=1)
    return directory


@pytest.fixture
def tool(workspace, monkeypatch):
    """Run a Python script of tools/ in this process, which saves importing torch again."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(TOOLS / name), run_name="__main__")

    monkeypatch.chdir(workspace)
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setattr("mmengine.runner.runner.set_multi_processing", lambda **_: None)
    return run


@pytest.fixture(scope="session")
def launch(workspace):
    """Run a shell script of tools/, and return what it printed."""

    def run(name, *arguments, **variables):
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = str(server.getsockname()[1])
        env = {**os.environ, "PYTHON": sys.executable, "PORT": port, **variables}
        command = ["bash", TOOLS / name, *map(str, arguments)]
        done = subprocess.run(command, cwd=workspace, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
