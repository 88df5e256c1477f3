"""Functions for notebooks, in the manner of MMDetection's `init_detector`."""

import copy
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config

from vtspot.io.sources import Source, open_source
from vtspot.layout.kinds import assign_kinds
from vtspot.structures import VideoResult
from vtspot.tracking.build import as_video_spotter, build_light, is_light
from vtspot.tracking.run import spot_video
from vtspot.visualization.drawing import draw_tracks

from .zoo import load_config


def init_model(
    config: Config | str | PathLike,
    checkpoint: str | PathLike | None = None,
    device: str = "cpu",
    cfg_options: Mapping[str, Any] | None = None,
) -> Any:
    """Return a model in eval mode, with its config as ``model.cfg``.

    Args:
        config: A name from `vtspot models`, a config file, or a config.
        checkpoint: A checkpoint, or a directory of exported networks; by default the model's own.
        device: Where the model runs.
        cfg_options: Overrides by dotted key, such as ``{"model.test_cfg.short_side": 480}``.
    """
    config = copy.deepcopy(config) if isinstance(config, Config) else load_config(config)
    config.merge_from_dict(dict(cfg_options or {}))
    model: Any
    if is_light(config.model):
        model = build_light(config.model, checkpoint, device)
    else:
        from vtspot.engine import load_model

        model = load_model(config, checkpoint, device)
    model.cfg = config
    return model


def inference_spotter(model: Any, source: Source, level: str = "word") -> VideoResult:
    """Spot the text of a source with a model from :func:`init_model`, in its current state.

    Args:
        model: An image spotter runs under the tracker in its config's `tracking`.
        source: A path, a BGR image (H, W, 3), or BGR frames. An image is a video of one frame.
        level: Whether a track holds a ``word`` or a ``line``.
    """
    spotter = as_video_spotter(model, {**model.cfg.get("tracking", {}), "level": level})
    result = spot_video(spotter, open_source(source))
    result.model = Path(model.cfg.filename or "").stem
    result.settings = {"level": level}
    assign_kinds(result)
    return result


def draw_result(result: VideoResult, source: Source) -> Iterator[np.ndarray]:
    """Yield each frame of the source that gave `result`, in BGR, with its tracks drawn on it."""
    tracks_by_frame = result.by_frame()
    for frame in open_source(source):
        visible = tracks_by_frame.get(frame.index, [])
        yield draw_tracks(frame.image, [(t.id, t.text, span.polygon) for t, span in visible])
