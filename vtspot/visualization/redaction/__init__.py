"""Covering text in frames: which tracks, where in each frame, and with what."""

from .masks import MaskOptions, redact_frames
from .selection import Selection

__all__ = ["MaskOptions", "Selection", "redact_frames"]
