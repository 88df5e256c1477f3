"""Frames from videos, GIFs, images, directories of frames and arrays."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from vtspot.errors import UsageError

from .arrays import ArraySource
from .container import VIDEO_SUFFIXES, open_container
from .images import IMAGE_SUFFIXES, DirectorySource, ImageSource, is_frame_directory
from .source import FrameSource
from .video import VideoSource

Source = str | PathLike | np.ndarray | Iterable[np.ndarray] | FrameSource

__all__ = [
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "FrameSource",
    "Source",
    "is_frame_directory",
    "open_container",
    "open_source",
]


def open_source(
    source: Source,
    start: float | None = None,
    end: float | None = None,
    frame_rate: float | None = None,
) -> FrameSource:
    """Check an input, and return the frames that it shows from `start` to `end` seconds."""
    if not isinstance(source, str | PathLike | FrameSource):
        return ArraySource(source, start, end, frame_rate)
    if frame_rate is not None:
        raise UsageError("frame_rate is for arrays only")
    if isinstance(source, FrameSource):
        if start is not None or end is not None:
            raise UsageError(f"pass start and end to the {type(source).__name__} itself")
        return source
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112  Path's raises for a name that is too long.
        return DirectorySource(path, start, end)
    source_type = ImageSource if path.suffix.lower() in IMAGE_SUFFIXES else VideoSource
    return source_type(path, start, end)
