"""The values that flow from a video to its result."""

from .frame import DEFAULT_FRAME_RATE, Frame
from .instances import TextInstances
from .result import SourceInfo, VideoResult
from .track import TRACK_KINDS, Span, Track

__all__ = [
    "DEFAULT_FRAME_RATE",
    "TRACK_KINDS",
    "Frame",
    "SourceInfo",
    "Span",
    "TextInstances",
    "Track",
    "VideoResult",
]
