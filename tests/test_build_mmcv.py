import os

import pytest

from scripts.build_mmcv import build_environment, patch_setup, unpack_source

# The three lines of mmcv 2.0.1 that name a C++ standard. The first is for another framework.
SETUP = """
parrots = {'cxx': ['-std=c++14']}
extra_compile_args['cxx'] = ['-std=c++14']
extra_compile_args['nvcc'] += ['-std=c++14']
"""


def test_both_compilers_get_the_new_standard_and_only_the_host_s_drops_its_symbols():
    flags = {"nvcc": []}
    exec(patch_setup(SETUP), {"extra_compile_args": flags})
    assert flags == {"cxx": ["-std=c++20", "-g0"], "nvcc": ["-std=c++20"]}


def test_a_version_that_exec_defines_within_a_function_is_found():
    setup = """
def version(version_file):
    exec(compile("__version__ = '2.0.1'", version_file, 'exec'))
    return locals()['__version__']
"""
    exec(patch_setup(setup), names := {})
    assert names["version"]("version.py") == "2.0.1"


@pytest.mark.parametrize(("name", "cause"), [("other", "not the source"), ("no", "cannot be read")])
def test_only_the_known_source_is_unpacked(tmp_path, name, cause):
    (tmp_path / "other").write_bytes(b"something else")
    with pytest.raises(SystemExit, match=f"{name} .*{cause}"):
        unpack_source(tmp_path / name, tmp_path)


def test_a_cuda_build_also_searches_the_headers_that_came_with_torch(tmp_path, monkeypatch):
    headers = tmp_path / "nvidia" / "cu13" / "include"
    headers.mkdir(parents=True)
    monkeypatch.setattr("torch.__file__", str(tmp_path / "torch" / "__init__.py"))
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", "mine")
    searched = build_environment(cuda=True)["CPLUS_INCLUDE_PATH"]
    assert searched.split(os.pathsep) == ["mine", str(headers)]
    assert build_environment(cuda=False)["CPLUS_INCLUDE_PATH"] == "mine"
