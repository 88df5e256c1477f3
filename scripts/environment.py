"""Virtual environments for the set-up scripts. This needs nothing but Python."""

import os
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Environment:
    """A virtual environment in the checkout, named `name`."""

    def __init__(self, name: str) -> None:
        if sys.version_info < (3, 14):  # noqa: UP036  Older Pythons get this far.
            sys.exit("vtspot needs Python 3.14 or newer")
        self.directory = ROOT / name
        self.bin_directory = self.directory / ("Scripts" if os.name == "nt" else "bin")

    def run(self, program: str, *arguments: str | Path, capture: bool = False) -> str:
        """Run one of the environment's programs in the checkout, and stop if it fails."""
        path = os.pathsep.join([str(self.bin_directory), os.environ["PATH"]])
        process = subprocess.run(
            [self.bin_directory / program, *arguments],
            cwd=ROOT,
            env={**os.environ, "PATH": path},
            stdout=subprocess.PIPE if capture else None,
            text=True,
        )
        if process.returncode:
            sys.exit(process.returncode)
        return process.stdout

    def install(self, *arguments: str | Path) -> None:
        self.run(
            "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments
        )

    @contextmanager
    def check_outdated(self) -> Iterator[bool]:
        """Yield whether Python or the requirements changed since this block last completed."""
        files = [ROOT / "setup.py", *sorted(ROOT.glob("requirements/*.txt"))]
        python = "{}.{}".format(*sys.version_info)
        fingerprint = (
            f"{python} {sha256(b''.join(file.read_bytes() for file in files)).hexdigest()}"
        )
        fingerprint_path = self.directory / "requirements.sha256"
        previous = fingerprint_path.read_text() if fingerprint_path.is_file() else ""
        is_outdated = previous != fingerprint
        if is_outdated:
            print(f"Setting up {self.directory.name}. This is done once.", flush=True)
            other_python = bool(previous) and not previous.startswith(f"{python} ")
            if other_python or not any(self.bin_directory.glob("pip*")):
                use_symlinks = os.name != "nt"
                venv.create(
                    self.directory, clear=other_python, with_pip=True, symlinks=use_symlinks
                )
        yield is_outdated
        fingerprint_path.write_text(fingerprint)
