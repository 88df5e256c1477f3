"""Reading the frames that a result was made from, and writing modified copies of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from vtspot.errors import InputError
from vtspot.structures import Frame, VideoResult

if TYPE_CHECKING:
    from vtspot.io.sources import FrameSource


def open_footage(result: VideoResult) -> FrameSource:
    """Open the part of the source that was spotted."""
    from vtspot.io.fingerprint import has_content
    from vtspot.io.sources import open_source

    info = result.source
    if not info.path:
        raise InputError("result", "it names no video to draw on")
    if not Path(info.path).exists():
        raise InputError(info.path, "the video is no longer there; name it with export --video")
    if info.fingerprint and not has_content(Path(info.path), info.fingerprint):
        cause = "it has changed since it was spotted; name the video with export --video"
        raise InputError(info.path, cause)
    footage = open_source(info.path, result.settings.get("start"), result.settings.get("end"))
    if info.width and (footage.info.width, footage.info.height) != (info.width, info.height):
        raise InputError(info.path, f"not the result's {info.width}x{info.height} video")
    return footage


def is_single_image(path: Path) -> bool:
    """Whether a source is an image file with one frame."""
    from PIL import Image

    from vtspot.io.sources import IMAGE_SUFFIXES

    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return False
    try:
        with Image.open(path) as image:
            return image.format == "MPO" or not getattr(image, "is_animated", False)
    except OSError, Image.DecompressionBombError:
        return True  # Reading it reports the cause.


def write_footage(
    path: Path, frames: Iterator[Frame], footage: FrameSource, keep_all_audio: bool = False
) -> None:
    """Write a PNG if `path` has that suffix, and otherwise an MP4 with the audio of `footage`."""
    from vtspot.io.encoding import write_video
    from vtspot.io.sources.video import VideoSource

    if path.suffix == ".png":
        path.write_bytes(cv2.imencode(".png", next(frames).image)[1])
    else:
        audio_source = Path(footage.info.path) if isinstance(footage, VideoSource) else None
        write_video(path, frames, audio_source, keep_all_audio)
