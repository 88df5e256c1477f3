"""The Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vtspot.io.formats.result_json import read_result
    from vtspot.io.sources.stream import StreamSource
    from vtspot.visualization.redaction import MaskOptions, Selection

    from .inference import draw_result, inference_spotter, init_model
    from .inferencer import VideoTextInferencer
    from .redaction import redact_video

__all__ = [
    "MaskOptions",
    "Selection",
    "StreamSource",
    "VideoTextInferencer",
    "draw_result",
    "inference_spotter",
    "init_model",
    "read_result",
    "redact_video",
]

_MODULES_BY_NAME = {
    "MaskOptions": "vtspot.visualization.redaction",
    "Selection": "vtspot.visualization.redaction",
    "StreamSource": "vtspot.io.sources.stream",
    "VideoTextInferencer": "vtspot.apis.inferencer",
    "draw_result": "vtspot.apis.inference",
    "inference_spotter": "vtspot.apis.inference",
    "init_model": "vtspot.apis.inference",
    "read_result": "vtspot.io.formats.result_json",
    "redact_video": "vtspot.apis.redaction",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `vtspot search` does not wait for the video libraries to load.
    if name not in _MODULES_BY_NAME:
        raise AttributeError(name)
    return getattr(import_module(_MODULES_BY_NAME[name]), name)
