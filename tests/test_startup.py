import os
import subprocess
import sys
from pathlib import Path

import pytest

# Sends Ctrl-C to the process at the moment that it imports mmengine.
INTERRUPT_ON_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, arguments):
    if event == "import" and arguments[0].startswith("mmengine"):
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
"""


def run_python(directory, monkeypatch, *arguments):
    (directory / "sitecustomize.py").write_text(INTERRUPT_ON_IMPORT)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("as_module", [True, False])
def test_interrupt_during_imports_gives_one_line(tmp_path, monkeypatch, as_module):
    (script := tmp_path / "vtspot").write_text("from vtspot.cli import main\nmain()")
    command = ["-m", "vtspot"] if as_module else [script]
    process = run_python(tmp_path, monkeypatch, *command, "spot", "a.mp4")
    assert (process.returncode, process.stderr) == (130, "vtspot: interrupted\n")


def test_program_that_imports_vtspot_gets_keyboard_interrupt(tmp_path, monkeypatch):
    process = run_python(tmp_path, monkeypatch, "-c", "import vtspot")
    assert "KeyboardInterrupt" in process.stderr
