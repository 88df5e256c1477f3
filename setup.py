import runpy
import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithMimFiles(build_py):
    """Copy what mim and `vtspot::` configs look for into `vtspot/.mim`."""

    def run(self) -> None:
        super().run()
        target = Path(self.build_lib, "vtspot", ".mim")
        shutil.rmtree(target, ignore_errors=True)
        for directory in ("configs", "tools"):
            skip = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / directory, target / directory, ignore=skip)
        shutil.copy(ROOT / "model-index.yml", target)


def read_requirements(*names: str) -> list[str]:
    files = (ROOT / "requirements" / f"{name}.txt" for name in names)
    lines = (line for file in files for line in file.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("#")]


setup(
    name="vtspot",
    version=runpy.run_path(str(ROOT / "vtspot" / "version.py"))["__version__"],
    description="Find, follow and read text in video",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="Apache-2.0",
    python_requires=">=3.14",
    packages=find_packages(include=["vtspot", "vtspot.*"]),
    include_package_data=True,
    install_requires=read_requirements("runtime"),
    extras_require={
        "train": read_requirements("torch", "train"),
        "cuda": ["onnxruntime-gpu[cuda,cudnn]>=1.22"],
        "ray": ["ray[client]"],
        "tests": read_requirements("tests"),
    },
    entry_points={"console_scripts": ["vtspot = vtspot.cli:main"]},
    cmdclass={"build_py": BuildWithMimFiles},
)
