"""A model from outside vtspot that implements only the documented contracts."""

import json

import cv2
import pytest
import torch
from mmengine.model import BaseModel

from tests.prepared_data import write_bar_video
from vtspot.geometry.polygons import rectangle
from vtspot.registry import MODELS
from vtspot.structures import Span, Track
from vtspot.tracking.spotter import VideoSpotter

CONFIG = """
_base_ = "vtspot::_base_/default_runtime.py"
model = dict(type="BarSpotter")
videos = dict(type="VideoTextDataset", data_root={split!r})
train_dataloader = dict(
    dataset=dict(videos, pipeline=[dict(type="LoadClip"), dict(type="PackClipInputs")]),
    sampler=dict(type="DefaultSampler"),
)
val_dataloader = dict(dataset=dict(videos, test_mode=True), sampler=dict(type="DefaultSampler"))
val_cfg, val_evaluator = dict(type="VideoValLoop"), dict(type="VideoTextMetric")
train_cfg = dict(by_epoch=True, max_epochs=2)
optim_wrapper = dict(optimizer=dict(type="SGD", lr=1))
custom_hooks = [dict(type="ClipLengthHook", lengths=[2, 3], milestones=[1])]
"""


@MODELS.register_module()
class BarSpotter(BaseModel, VideoSpotter):
    """Boxes what is bright. Its one weight counts the frames that it was trained on."""

    def __init__(self):
        super().__init__()
        self.frames_seen = torch.nn.Parameter(torch.zeros(()))

    def forward(self, inputs, data_samples=None, mode="spot"):
        if mode == "spot":  # A module's `__call__` comes here, and hides the spotter's.
            return VideoSpotter.__call__(self, inputs)
        return dict(loss=-self.frames_seen * len(inputs[0]))

    def reset(self):
        self.track = Track(1, "bar")

    def update(self, frame):
        assert not (self.training or torch.is_grad_enabled())
        x, y, width, height = cv2.boundingRect(cv2.inRange(frame.image[..., 0], 128, 255))
        self.track.extend(Span(frame.index, frame.index, rectangle(x, y, x + width, y + height)))
        return []

    def finish(self):
        return [self.track]

    def export(self, directory):
        (directory / "frames.txt").write_text(f"{self.frames_seen.item():.0f}")


def test_custom_model_trains_on_longer_clips_validates_on_videos_and_exports(tool, tmp_path):
    for name in "bar", "rod":
        write_bar_video(tmp_path / "split", name, 4)
    config = tmp_path / "bars.py"
    config.write_text(CONFIG.format(split=str(tmp_path / "split")))
    tool("train.py", config, "--work-dir", tmp_path)
    scores = json.loads(next(tmp_path.glob("*/vis_data/scalars.json")).read_text().splitlines()[-1])
    assert (scores["tracking/idf1"], scores["spotting/idf1"]) == pytest.approx((1, 0.5))
    tool("export.py", config, tmp_path / "epoch_2.pth", tmp_path / "exported")
    assert (tmp_path / "exported/frames.txt").read_text() == str(8 * 2 + 8 * 3)
