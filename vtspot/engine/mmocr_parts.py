"""MMOCR's detectors and recognizers, as the parts of a `TwoStageSpotter`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.hub import get_config
from mmengine.registry import DefaultScope

from vtspot.errors import InputError
from vtspot.geometry.control_points import canonicalize_polygon
from vtspot.geometry.polygons import as_polygon, order_corners
from vtspot.ocr import RecognitionResult
from vtspot.ocr.spotter import UNREADABLE
from vtspot.registry import MODELS
from vtspot.structures import TextInstances

from .loading import load_model


class _MMOCRModel:
    """A model with its own test pipeline.

    Args:
        config: A file, or one of MMOCR's own, such as ``'mmocr::textrecog/crnn/...py'``.
        checkpoint: A file or URL; by default, the weights that MMOCR released for its config.
            A relative path is resolved in the directory `weights`, where that is given.
    """

    def __init__(
        self,
        config: str,
        checkpoint: str | None = None,
        weights: str | PathLike | None = None,
        device: str = "cpu",
    ) -> None:
        try:
            settings = get_config(config, True) if "::" in config else Config.fromfile(config)
        except FileNotFoundError as error:
            raise InputError(config, "no such config") from error
        checkpoint = checkpoint or settings.get("model_path") or settings.get("load_from")
        if checkpoint and weights:
            name = Path(checkpoint).name if "://" in checkpoint else checkpoint
            checkpoint = str(Path(weights, name))
        settings.setdefault("default_scope", "mmocr")
        self.model = load_model(settings, checkpoint, device)
        with DefaultScope.overwrite_default_scope(settings.default_scope):
            self.pipeline = Compose(_get_array_pipeline(settings))

    @torch.no_grad()
    def predict(self, images: Sequence[np.ndarray]) -> list[Any]:
        return self.model.test_step(pseudo_collate([self.pipeline(image) for image in images]))


def _get_array_pipeline(config: Config) -> list[dict]:
    steps = config.get("test_pipeline") or config.test_dataloader.dataset.pipeline
    load, *middle, pack = steps
    if "LoadImage" not in load["type"]:
        raise InputError(config.filename, "its test pipeline does not start by loading an image")
    if "meta_keys" in pack:
        pack = {**pack, "meta_keys": [key for key in pack["meta_keys"] if key != "instances"]}
    middle = [step for step in middle if "Annotations" not in step["type"]]
    return [{**load, "type": "InferencerLoader"}, *middle, pack]


@MODELS.register_module()
class MMOCRDetector(_MMOCRModel):
    """Any text detector of MMOCR."""

    def __call__(self, image: np.ndarray) -> TextInstances:
        instances = self.predict([image])[0].pred_instances
        vertices = map(as_polygon, instances.polygons)
        polygons = [order_corners(p) if len(p) == 4 else canonicalize_polygon(p) for p in vertices]
        return TextInstances(polygons, np.array(instances.scores.tolist(), np.float32))


@MODELS.register_module()
class MMOCRRecognizer(_MMOCRModel):
    """Any text recognizer of MMOCR."""

    def __call__(self, crops: Sequence[np.ndarray]) -> list[RecognitionResult]:
        # One at a time: a batch is padded to its widest crop, which changes CRNN's output.
        texts = [self.predict([crop])[0].pred_text for crop in crops]
        unknown = self.model.decoder.dictionary.unknown_token or UNREADABLE
        return [
            RecognitionResult(
                text.item.replace(unknown, UNREADABLE), float(np.mean(text.score or 0))
            )
            for text in texts
        ]
