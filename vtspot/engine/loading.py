"""Building a model from a config, with its weights."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.model import BaseModel, is_model_wrapper, revert_sync_batchnorm
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData

from vtspot.errors import UsageError
from vtspot.ocr import ImageSpotter
from vtspot.registry import MODELS
from vtspot.runtime.packaged import find_packaged_weights
from vtspot.tracking.build import build_light

from .checkpoints import fetch_checkpoint, load_weights


def get_default_weights(config: Config) -> str:
    """Return the checkpoint that a config comes with."""
    if packaged := find_packaged_weights(config.filename):
        return packaged
    # In a config that trains, `load_from` is where training starts, not the trained model.
    if config.get("train_dataloader") or not config.get("load_from"):
        name = config.filename or "The config"
        raise UsageError(f"{name} comes with no trained weights; name a checkpoint")
    return config.load_from


def load_model(
    config: Config | str | PathLike, weights: str | PathLike | None = None, device: str = "cpu"
) -> torch.nn.Module:
    """Build a config's model in eval mode, with `weights` or else the config's own."""
    config = config if isinstance(config, Config) else Config.fromfile(config)
    weights = weights or get_default_weights(config)
    try:
        torch.empty(0, device=device)
    except (AssertionError, RuntimeError) as error:
        raise UsageError(f"device {device} cannot be used: {str(error).splitlines()[0]}") from error
    checkpoint = fetch_checkpoint(weights)
    with DefaultScope.overwrite_default_scope(config.get("default_scope", "vtspot")):
        model = revert_sync_batchnorm(MODELS.build(config.model))
    load_weights(model, checkpoint, weights)
    return model.to(device).eval()


def unwrap_model(model: torch.nn.Module) -> torch.nn.Module:
    return model.module if is_model_wrapper(model) else model


@MODELS.register_module()
class LightModel(BaseModel):
    """A spotter that is no torch module, such as ``ppocr``, in the form that the Runner tests."""

    def __init__(self, spotter: Mapping[str, Any], weights: str | None = None) -> None:
        super().__init__()
        self.spotter = build_light(spotter, weights)

    def build_spotter(self) -> Any:
        return self.spotter

    def forward(self, inputs: list[torch.Tensor], data_samples: list, mode: str) -> list:
        """Spot BGR images (3, H, W), and give each sample its ``pred_instances``."""
        if not isinstance(self.spotter, ImageSpotter):
            raise UsageError("a video spotter is tested on videos, not on images")
        for pixels, sample in zip(inputs, data_samples):
            image = np.ascontiguousarray(pixels.permute(1, 2, 0).cpu())
            instances = self.spotter.spot_image(image, "word")
            sample.pred_instances = InstanceData(
                polygons=[
                    polygon / sample.get("scale_factor", 1) for polygon in instances.polygons
                ],
                scores=instances.scores,
                texts=instances.texts,
            )
        return data_samples
