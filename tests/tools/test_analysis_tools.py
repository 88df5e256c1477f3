import json
import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config

from tests.io.test_sources import encode_video
from vtspot.models.ops.deformable_attention import deformable_attention

TOOLS = Path(__file__).parents[2] / "tools/analysis_tools"


def write_log(work_directory, timestamp, records, tail=""):
    path = work_directory / timestamp / "vis_data/scalars.json"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records) + tail)


@pytest.fixture
def work_directory(tmp_path):
    """A run that was killed after iteration 20, resumed from 10, and then tested."""
    times = dict(time=0.5, data_time=0.1)
    first = [dict(iter=10, loss=4, **times), {"spotting/f": 0.2}, dict(iter=20, loss=9, **times)]
    write_log(tmp_path, "20270101_000000", first, tail='{"iter": 3')
    validation = {"spotting/f": 0.6, "time": 30, "data_time": 1}
    write_log(tmp_path, "20270102_000000", [dict(iter=20, loss=2, **times), validation])
    write_log(tmp_path, "20270103_000000", [{"spotting/f": 0.9}])
    return tmp_path


def test_curves_merge_resumed_runs(work_directory):
    curves = runpy.run_path(TOOLS / "analyze_logs.py")["read_curves"](work_directory)
    assert (curves["loss"], curves["spotting/f"]) == ({10: 4, 20: 2}, {10: 0.2, 20: 0.6})


def test_log_commands(tool, work_directory, capsys):
    script, image = "analysis_tools/analyze_logs.py", work_directory / "curves.png"
    tool(script, "plot_curve", work_directory, "--keys", "loss", "spotting/f", "--out", image)
    assert cv2.imread(str(image)).shape == (900, 1050, 3)
    tool(script, "cal_train_time", work_directory)
    assert "0.500 s per iteration" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        tool(script, "plot_curve", work_directory, "--keys", "los")
    assert "has no los; its keys are" in capsys.readouterr().err


def test_printed_config_loads_with_overrides(tool, tmp_path, capsys):
    tool("analysis_tools/print_config.py", "testr-nano", "--cfg-options", "train_cfg.max_iters=7")
    config = Config.fromstring(capsys.readouterr().out, ".py")
    assert (config.train_cfg.max_iters, config.default_scope) == (7, "vtspot")


def test_multiply_adds_of_a_hand_counted_model():
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.convolution = torch.nn.Conv2d(3, 8, 3, padding=1)
            self.attention = torch.nn.MultiheadAttention(8, 2, batch_first=True)

        def forward(self, images, mode):
            tokens = self.convolution(images).flatten(2).mT
            tokens = self.attention(tokens, tokens, tokens, need_weights=False)[0]
            value, weights = tokens.reshape(1, 16, 2, 4), torch.ones(1, 5, 2, 1, 3)
            locations = torch.rand(*weights.shape, 2)
            return deformable_attention(value, torch.tensor([[4, 4]]), locations, weights)

    count = runpy.run_path(TOOLS / "get_flops.py")["count_multiply_adds"]
    convolution, attention = 16 * 8 * 27, 4 * 16 * 8 * 8 + 2 * 16 * 16 * 8
    sampling = 5 * 2 * 3 * 4 * 4
    assert count(Model(), torch.zeros(1, 3, 4, 4)) == dict(
        convolution=convolution, attention=attention, total=convolution + attention + sampling
    )


def test_resnet50_has_its_published_size(tool, capsys):
    options = ["--shape", 224, 224, "--json", "--cfg-options"]
    options += ["model.encoder.num_layers=1", "model.decoder.num_layers=1"]
    tool("analysis_tools/get_flops.py", "transdetr_r50_icdar2015", *options)
    rows = json.loads(capsys.readouterr().out)
    # torchvision lists 25,557,032 parameters and 4.09 GFLOPs, with a classifier of 2048 x 1000.
    assert rows["backbone"]["parameters"] == 25_557_032 - 2049 * 1000
    assert rows["backbone"]["flops"] == pytest.approx(4.09e9, rel=0.002)
    assert rows["recognizer"]["flops"] is None


def test_benchmark_runs_the_requested_frames(tool, tmp_path, capsys):
    video = encode_video(tmp_path / "clip.mp4", [np.zeros((64, 64, 3), np.uint8)] * 5)
    options = ["--frames", 3, "--warmup", 1, "--repeat", 2, "--json"]
    tool("analysis_tools/benchmark.py", "transdetr-nano", video, *options)
    report = json.loads(capsys.readouterr().out)
    assert (report["frames"], len(report["runs"])) == (3, 2)
    assert report["fps"] == pytest.approx(np.mean(report["runs"]))
