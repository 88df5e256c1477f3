"""Opening a media file so that nothing but that file is read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from vtspot.errors import InputError

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".rm", ".rmvb", ".ts", ".vob", ".webm", ".wmv"}
    | {".y4m"}
)
# FFmpeg would draw text files as terminal art.
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")


def open_file(path: Path) -> BinaryIO:
    try:
        if path.stat().st_size == 0:
            raise InputError(path, "the file is empty")
        return path.open("rb")
    except FileNotFoundError as error:
        raise InputError(path, "no such file") from error
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


class _FileSlice:
    """A `byte_range` of an open file, with the file methods that FFmpeg calls."""

    def __init__(self, file: BinaryIO, byte_range: range) -> None:
        self.file, self.byte_range = file, byte_range
        self.seek(0)

    def read(self, size: int) -> bytes:
        return self.file.read(max(0, min(size, self.byte_range.stop - self.file.tell())))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = self.byte_range.start, self.file.tell(), self.byte_range.stop
        return self.file.seek(origins[whence] + offset) - self.byte_range.start

    def tell(self) -> int:
        return self.file.tell() - self.byte_range.start


@contextmanager
def open_container(path: Path | str, byte_range: range | None = None) -> Iterator[InputContainer]:
    """Open a media file, or the `byte_range` of a transport stream."""
    with open_file(Path(path)) as file:
        try:
            # FFmpeg gets an open file and no protocol, so a playlist can reach nothing else.
            options = {"protocol_whitelist": "none"}
            if byte_range is None:
                container = av.open(file, "r", container_options=options)
            else:
                file_slice = _FileSlice(file, byte_range)
                container = av.open(file_slice, "r", "mpegts", container_options=options)
        except (av.FFmpegError, OSError) as error:
            raise InputError(path, "not a video, or its header is damaged") from error
        with container:
            yield container


def select_video_stream(
    container: InputContainer, path: Path | str, preferred_id: int | None = None
) -> av.VideoStream:
    """Return the stream with `preferred_id`, or else the one that a player would show."""
    if container.format.name in _TEXT_FORMATS:
        raise InputError(path, "not a video")
    candidates = [
        s for s in container.streams.video if not s.disposition & Disposition.attached_pic
    ]
    if not candidates:
        raise InputError(path, "it has audio only" if container.streams.audio else "not a video")
    best = container.streams.best("video")
    stream = max(candidates, key=lambda stream: (stream.id == preferred_id, stream is best))
    if stream.codec_context is None:
        raise InputError(path, "there is no decoder for its video")
    return stream
