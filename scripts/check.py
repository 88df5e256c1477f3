"""Install the full stack into .venv, then lint and test. Arguments go to pytest."""

import os
import sys

from environment import ROOT, Environment


def install_full_stack(full: Environment) -> None:
    full.install("--upgrade", "pip", "-r", "requirements/torch.txt")
    mmcv = full.run("python", "scripts/build_mmcv.py", capture=True).strip()
    full.install(mmcv, "--editable", ".[train,tests]")
    # Both OpenCV packages unpack into one directory. The one that needs no libGL must come last.
    full.install("--force-reinstall", "--no-deps", "opencv-python-headless")


if __name__ == "__main__":
    # MMOCR's dependencies, ONNX Runtime and Ray have no builds for a later one yet.
    version = (ROOT / ".python-version").read_text().strip()
    if not sys.version.startswith(f"{version}."):
        sys.exit(f"The full stack needs Python {version}: run python{version} scripts/check.py")
    full = Environment(".venv")
    with full.check_outdated() as is_outdated:
        if is_outdated:
            install_full_stack(full)
    full.run("ruff", "check")
    full.run("ruff", "format", "--check")
    full.run("mypy")
    full.run("lint-imports")
    # Idle OpenMP threads would spin on the core that the other worker needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    full.run("pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:])
