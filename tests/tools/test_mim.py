"""The mim plugin, from a wheel that is built here and installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
import yaml

from tests.models.samples import make_frames, render_words
from vtspot.io import encoding, prepared
from vtspot.io.formats.result_json import read_result
from vtspot.structures import SourceInfo, Span, Track, VideoResult

ROOT = Path(__file__).parents[2]
PROJECT = Path(__file__).with_name("project")
SOURCES = ["vtspot", "configs", "tools", "requirements"]
FILES = ["setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE", "model-index.yml"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shutil.copytree(PROJECT, tmp_path_factory.mktemp("outside") / "project")


@pytest.fixture(scope="module")
def run_module(site, project, tmp_path_factory):
    """Install the wheel, and return a function that runs a module in the project's directory."""
    source = tmp_path_factory.mktemp("source")
    for directory in SOURCES:
        shutil.copytree(
            ROOT / directory, source / directory, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in FILES:
        shutil.copy(ROOT / file, source)
    # mim would otherwise ask OpenMMLab's server for mmcv wheels.
    env = {**os.environ, "PYTHONPATH": f"{site}{os.pathsep}.", "MMCV_BASE_URL": source.as_uri()}

    def run(module, *arguments):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout

    offline = ["--no-deps", "--no-index"]
    run("pip", "wheel", *offline, "--no-build-isolation", "--wheel-dir", source, source)
    run("mim", "install", *offline, "--target", site, *source.glob("*.whl"))
    return run


@pytest.fixture
def mim(run_module):
    return partial(run_module, "mim")


def render_video():
    """Return the frames and the annotation of a moving word, which is hidden in the third."""
    frames = [
        render_words(
            {} if step == 2 else {0: ("MARKET", (140 + 4 * step, 80, 150, 32, 0.1))}, (288, 512)
        )
        for step in range(4)
    ]
    spans = [
        Span(index, index, polygon.reshape(4, 2))
        for index, (_, sample) in enumerate(frames)
        for polygon in sample.gt_instances.polygons
    ]
    return [image for image, _ in frames], VideoResult(
        SourceInfo(), [Track(1, "MARKET", spans=spans)]
    )


def test_project_swaps_components_trains_validates_and_spots(mim, run_module, site, project):
    images, annotation = render_video()
    for split, name in ("train", "a"), ("train", "b"), ("test", "c"):
        prepared.write_video(project / "data/signs" / split, name, annotation, images)
    encoding.write_video(project / "video.mp4", make_frames(images))

    log = mim("train", "vtspot", "my_config.py", "--work-dir", "run")
    assert str(site / "vtspot/.mim/tools/train.py") in log
    assert "loss_consistency" in log
    assert log.count("spotting/idf1: 1.0000") == 2
    [best] = project.glob("run/best_spotting_idf1_iter_*.pth")
    assert (torch.load(best, weights_only=False)["state_dict"]["backbone.scales"][1:] != 1).all()

    mim("test", "vtspot", "my_config.py", "--checkpoint", best, "--work-dir", "run")
    assert json.loads((project / "run/scores.json").read_text())["spotting/idf1"] == 1

    run_module(
        "vtspot", "spot", "video.mp4", "--model", "my_config.py", "--weights", best, "-o", "."
    )
    # TransDETR's own queries would start a second track after the gap.
    [track] = read_result(project / "video.json").tracks
    assert (track.text, [index for index, _ in track.frames()]) == ("MARKET", [0, 1, 3])


def test_documentation_shows_the_tested_project():
    page = (ROOT / "docs/extending.md").read_text()
    assert [path.read_text() in page for path in PROJECT.glob("*.py")] == [True, True]


def test_mim_runs_the_other_tools(mim):
    assert "--show-number" in mim("run", "vtspot", "browse_dataset", "--", "--help")


def test_mim_finds_the_models(mim):
    assert "configs/ppocr/ppocr.py" in mim("search", "vtspot", "--model", "pp-ocr")


def test_index_names_configs_that_mim_can_tell_apart():
    for model in yaml.safe_load((ROOT / "configs/metafile.yml").read_text())["Models"]:
        (config,) = (ROOT / "configs").rglob(f"{model['Name']}.py")
        assert config == ROOT / model["Config"]
