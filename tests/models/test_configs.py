from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope

from vtspot import config_path
from vtspot.registry import MODELS
from vtspot.tracking import VideoSpotter
from vtspot.tracking.build import as_video_spotter, is_light

CONFIGS = [
    path
    for name in ("testr", "transdetr")
    for path in sorted(Path(config_path(name)).rglob("[!_]*.py"))
]


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_config_builds(path):
    config = Config.fromfile(path)
    if is_light(config.model):
        assert config.model.weights is None
        return
    with DefaultScope.overwrite_default_scope(config.default_scope):
        # Weights without storage cost nothing, but PVT reads a tensor while it is built.
        with torch.device("cpu" if "pvt" in path.stem else "meta"):
            model = MODELS.build(config.model)
        for loader in config.train_dataloader, config.val_dataloader, config.get("test_dataloader"):
            if loader and loader.dataset.get("pipeline"):
                assert len(Compose(loader.dataset.pipeline).transforms) > 2
    assert isinstance(as_video_spotter(model, config.get("tracking")), VideoSpotter)
    if path.stem.endswith("nano"):
        assert 4 * sum(each.numel() for each in model.state_dict().values()) < 10e6
        assert config.auto_scale_lr.base_batch_size == config.train_dataloader.batch_size
    if not isinstance(model, MODELS.get("TESTR")):
        # One clip at a time is no batch to take statistics of.
        norms = (m for m in model.train().backbone.modules() if isinstance(m, torch.nn.BatchNorm2d))
        assert not any(norm.training for norm in norms)
    if config.train_dataloader:
        val_root = config.val_dataloader.dataset.data_root
        assert val_root is None or val_root.endswith("/val")
        assert config.default_hooks.checkpoint.save_best.startswith("spotting/")
