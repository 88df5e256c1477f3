"""Making a video spotter of a config or of any model."""

from collections.abc import Mapping
from typing import Any

from vtspot.errors import UsageError
from vtspot.ocr import ImageSpotter
from vtspot.registry import SPOTTERS
from vtspot.runtime.graph import use_device

from .adapters import LineJoiner, PerFrameSpotter
from .spotter import VideoSpotter


def is_light(model: Mapping[str, Any]) -> bool:
    """Whether a model's config is built here, and not as a torch module with a checkpoint."""
    SPOTTERS.import_from_location()
    name = str(model["type"]).removeprefix("vtspot.")
    if name not in SPOTTERS.module_dict and SPOTTERS.find_similar(name):
        SPOTTERS.resolve(name)  # A misspelt type is no reason to install torch.
    return name in SPOTTERS.module_dict


def build_light(
    model: Mapping[str, Any], weights: object = None, device: str = "cpu"
) -> ImageSpotter | VideoSpotter:
    """Build a model, giving `weights` and `device` to each part whose config has such a key."""
    options = {} if weights is None else {"weights": weights}
    options |= {} if device == "cpu" else {"device": device}
    taken: set[str] = set()

    def fill_options(config: Mapping[str, Any]) -> dict[str, Any]:
        taken.update(config)
        parts = {
            key: fill_options(part) for key, part in config.items() if isinstance(part, Mapping)
        }
        return {**config, **parts, **{key: options[key] for key in options if key in config}}

    config = fill_options(model)
    if weights is not None and "weights" not in taken:
        raise UsageError("this model takes no --weights")
    with use_device(device) as scope:
        spotter = SPOTTERS.build(config)
    if device != "cpu" and "device" not in taken and not scope.graph_count:
        raise UsageError("this model takes no --device")
    return spotter


def as_video_spotter(
    model: ImageSpotter | VideoSpotter, tracking: Mapping[str, Any] | None = None
) -> VideoSpotter:
    """Give a model the tracker that a config's `tracking` describes.

    An image spotter gets a ``TrackingSpotter`` unless `tracking` has a ``type``. A video spotter
    tracks words by itself. With a ``type``, it runs on each frame alone for that tracker.
    """
    tracking = tracking or {}
    if hasattr(model, "build_spotter"):  # A torch model.
        model = model.build_spotter()
    if isinstance(model, VideoSpotter) and "type" not in tracking:
        if unused := tracking.keys() - {"level", "every_frame"}:
            cause = f"{type(model).__name__} tracks by itself, and has no tracking.{min(unused)}"
            raise UsageError(f"{cause}; set tracking.type to use a tracker, such as IoUTracker")
        return LineJoiner(model) if tracking.get("level") == "line" else model
    if isinstance(model, VideoSpotter):
        model = PerFrameSpotter(model)
    if not isinstance(model, ImageSpotter):
        raise UsageError(f"a {type(model).__name__} does not spot text by itself")
    tracker_type = SPOTTERS.resolve(tracking.get("type", "TrackingSpotter"))
    if not (isinstance(tracker_type, type) and issubclass(tracker_type, VideoSpotter)):
        raise UsageError(f"tracking.type is {tracking['type']}, which is not a tracker")
    return SPOTTERS.build({**tracking, "type": tracker_type}, spotter=model)
