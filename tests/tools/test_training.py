"""One run: it starts in one process, is killed, and resumes in two processes."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.prepared_data import draw_bars, write_bar_images, write_bar_video
from vtspot.engine import MMOCRDetector, find_latest_checkpoint, read_checkpoint
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import rectangle


@pytest.fixture(scope="module")
def run(workspace, small_dbnet, launch):
    script, directory = Path(__file__).parents[2] / "tools/train.py", workspace / "run"
    options = ["--work-dir", directory, "--resume", "--cfg-options"]
    command = [sys.executable, "-u", script, small_dbnet, *options, "train_cfg.max_iters=99999"]
    with subprocess.Popen(command, cwd=workspace, stdout=subprocess.PIPE, text=True) as process:
        has_saved = any("Saving checkpoint at 60" in line for line in process.stdout)
        process.kill()
    assert has_saved
    resumed_iteration = read_checkpoint(find_latest_checkpoint(directory))["meta"]["iter"]
    log = launch(
        "dist_train.sh", small_dbnet, 2, *options, f"train_cfg.max_iters={resumed_iteration + 20}"
    )
    return SimpleNamespace(
        directory=directory,
        resumed_iteration=resumed_iteration,
        log=log,
        last=directory / f"iter_{resumed_iteration + 20}.pth",
    )


def test_killed_run_resumes_with_its_optimizer(run):
    assert f"resumed epoch: 0, iter: {run.resumed_iteration}" in run.log
    assert "GPU number: 2" in run.log
    assert read_checkpoint(run.last)["optimizer"]["state"][0]["step"] == run.resumed_iteration + 20


def test_one_process_scores_as_two_do_also_from_exported_weights(run, tool, small_dbnet, tmp_path):
    tool("export.py", small_dbnet, run.last, tmp_path / "bare.safetensors")
    options = ["--work-dir", tmp_path, "--show-dir", tmp_path / "shown"]
    tool("test.py", small_dbnet, tmp_path / "bare.safetensors", *options)
    scores = json.loads((tmp_path / "scores.json").read_text())
    records = max(run.directory.glob("*/vis_data/scalars.json")).read_text().splitlines()
    assert scores.items() <= json.loads(records[-1]).items()
    assert scores["detection/truths"] == 5
    assert scores["detection/f"] >= 0.8
    assert len(list(tmp_path.glob("shown/*.overlay.png"))) == 5


def test_trained_model_serves_as_a_spotter_s_detector(run, small_dbnet):
    detector = MMOCRDetector(small_dbnet, run.last.name, weights=run.directory)
    instances = detector(cv2.resize(draw_bars([(20, 30, 70, 50)]), None, fx=2, fy=2))
    assert Overlap(instances.polygons, [rectangle(40, 60, 140, 100)]).iou.max() > 0.5
    assert instances.polygons[0].sum(axis=1).argmin() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["test.py", "{config}"], "name a checkpoint"),
        (["test.py", "{config}", "--cfg-options", "load_from={last}"], "name a checkpoint"),
        (["test.py", "{config}", "absent.pth"], "absent.pth: no such file"),
        (["test.py", "{config}", "{last}", "--cfg-options", "model.backbone.depth=34"], "not fit"),
        (["test.py", "ppocr"], "--data"),
        (["train.py", "ppocr"], "no train_dataloader"),
        (["train.py", "{config}", "--work-dir", "run"], "holds an earlier run"),
        (["train.py", "{config}", "--work-dir", "run", "--resume", "a/b.pth"], "an earlier run"),
        (["train.py", "{config}", "--auto-scale-lr"], "needs auto_scale_lr.base_batch_size"),
        (["export.py", "{config}", "{last}", "graphs"], "no export method"),
    ],
)
def test_usage_error_prints_one_line(run, tool, small_dbnet, capsys, arguments, message):
    with pytest.raises(SystemExit) as stop:
        tool(*(argument.format(config=small_dbnet, last=run.last) for argument in arguments))
    assert stop.value.code
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_broken_image_gets_one_line_from_a_loader_process(tool, small_dbnet, tmp_path, capsys):
    write_bar_images(tmp_path, 1)
    (tmp_path / "images/0.png").write_text("lost")
    options = [f"train_dataloader.dataset.data_root={tmp_path}", "train_dataloader.num_workers=1"]
    with pytest.raises(SystemExit):
        tool("train.py", small_dbnet, "--work-dir", tmp_path, "--cfg-options", *options)
    assert capsys.readouterr().err == f"vtspot: {tmp_path}/images/0.png: is not an image\n"


def test_browsing_draws_a_clip_s_frames_in_a_row(tool, small_dbnet, tmp_path):
    write_bar_video(tmp_path / "split", "bar", 4)
    pipeline = [dict(type="LoadClip"), dict(type="PackClipInputs")]
    dataset = dict(type="VideoTextDataset", data_root=str(tmp_path / "split"), pipeline=pipeline)
    config = tmp_path / "clips.py"
    config.write_text(f"model = dict(type='Any')\ntrain_dataloader = dict(dataset={dataset})")
    tool("browse_dataset.py", config, "-n", 3, "-o", tmp_path)
    images = [cv2.imread(str(path)) for path in tmp_path.glob("*.jpg")]
    assert [drawn.shape for drawn in images] == [(64, 2 * 96, 3)] * 3
    assert np.ptp(images[0], axis=2).max() > 100  # The frames themselves are gray.


def test_slurm_script_passes_the_job_to_srun(launch, tmp_path):
    (tmp_path / "srun").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    (tmp_path / "srun").chmod(0o755)
    variables = dict(PATH=f"{tmp_path}:{os.environ['PATH']}", GPUS="16")
    words = launch("slurm_train.sh", "gpu", "job", "my config.py", "out", "--amp", **variables)
    assert "--ntasks\n16\n--ntasks-per-node\n8\n" in words
    assert words.endswith("train.py\nmy config.py\n--work-dir\nout\n--launcher\nslurm\n--amp\n")
