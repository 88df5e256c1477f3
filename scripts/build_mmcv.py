"""Print the path of an mmcv wheel for this Python and torch, compiling it on first use.

Run it with the interpreter of an environment that has requirements/torch.txt.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from urllib.request import urlopen

import torch
from torch.utils.cpp_extension import CUDA_HOME

# pip cannot download it, since that runs its setup.py, which fails before it is patched.
SOURCE = (
    "https://files.pythonhosted.org/packages/ab/03/"
    "6c4fb70f2c547ab96cbf66a235aa4465631f77d045e57d84d941b3e66311/mmcv-2.0.1.tar.gz"
)
SHA256 = "2b9b2c23795b3f43cf2ebcaca46552d9b4ef7e903eacdcf7c08ee15195044071"


def patch_setup(setup: str) -> str:
    """Return mmcv's setup.py as current Python and torch need it."""
    # What `exec` defines no longer shows in a function's `locals()`.
    setup = setup.replace("version_file, 'exec'))", "version_file, 'exec'), globals())")
    setup = setup.replace("locals()['__version__']", "__version__")
    # torch's headers need C++20. Debug symbols only cost time.
    setup = setup.replace("['cxx'] = ['-std=c++14']", "['cxx'] = ['-std=c++14', '-g0']")
    return setup.replace("c++14", "c++20")


def unpack_source(archive: Path | None, directory: Path) -> Path:
    """Return the directory of mmcv's source, from a local `archive` or else from PyPI."""
    url = archive.absolute().as_uri() if archive else SOURCE
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except OSError as error:
        sys.exit(f"{archive or SOURCE} cannot be read ({error}); see --help for a local copy")
    if sha256(content).hexdigest() != SHA256:
        sys.exit(f"{archive or SOURCE} is not the source of mmcv 2.0.1")
    with tarfile.open(fileobj=BytesIO(content)) as files:
        files.extractall(directory, filter="data")
    return next(directory.iterdir())


def build_environment(cuda: bool) -> dict[str, str]:
    env = {**os.environ, "MAX_JOBS": os.environ.get("MAX_JOBS", str(os.cpu_count()))}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])  # ninja
    if cuda:
        # torch's headers include cuSPARSE's, which a toolkit of only the compiler lacks. Those
        # that pip installed with torch are searched after the toolkit's own.
        bundled = sorted(map(str, Path(torch.__file__).parents[1].glob("nvidia/*/include")))
        directories = filter(None, [env.get("CPLUS_INCLUDE_PATH"), *bundled])
        env["CPLUS_INCLUDE_PATH"] = os.pathsep.join(directories)
    else:
        # mmcv compiles CUDA ops whenever it sees a GPU, even with no toolkit to do it.
        env["CUDA_VISIBLE_DEVICES"] = ""
    return env


def compile_wheel(archive: Path | None, directory: Path, cuda: bool) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        setup = unpack_source(archive, Path(temporary)) / "setup.py"
        setup.write_text(patch_setup(setup.read_text()))
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
        command = [*pip, "--wheel-dir", str(directory), str(setup.parent)]
        subprocess.run(command, check=True, env=build_environment(cuda), stdout=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "archive", nargs="?", type=Path, help="a local mmcv-2.0.1.tar.gz (default: from PyPI)"
    )
    archive = parser.parse_args().archive
    cuda = CUDA_HOME is not None and torch.cuda.is_available()
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "vtspot" / "wheels"
    build = [f"torch{torch.__version__}", sysconfig.get_config_var("SOABI")]
    directory = cache / "-".join([*build, "cuda" if cuda else "cpu"])
    if not any(directory.glob("mmcv*.whl")):
        print("Compiling mmcv. This takes some minutes, once.", file=sys.stderr)
        compile_wheel(archive, directory, cuda)
    print(next(directory.glob("mmcv*.whl")))


if __name__ == "__main__":
    main()
