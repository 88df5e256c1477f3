"""What all frame sources share: the time range, the size limit and the record of what was read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import inf

from vtspot.errors import InputError, UsageError
from vtspot.structures import Frame, SourceInfo

#: Twice an 8K frame, and more than a 64-megapixel photograph.
MAX_PIXELS = 8192 * 8192
#: Times closer than this, in seconds, differ only by rounding.
TIME_TOLERANCE = 1e-6


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        limit = f"{MAX_PIXELS // 10**6} megapixels"
        raise InputError(name, f"its {width}x{height} frames are over the limit of {limit}")


class FrameSource(ABC):
    """The frames of one input, all of one size.

    Attributes:
        info: Its frame count and duration are final after the last frame.
        length: The duration that the input declares, in seconds, if it does.
        damage: Why frames are missing, if any are.
    """

    def __init__(self, info: SourceInfo, start: float | None, end: float | None) -> None:
        self.start = 0.0 if start is None else start
        self.end = inf if end is None else end
        if not 0 <= self.start < self.end:
            raise UsageError(f"there is no time from {self.start:g} s to {self.end:g} s")
        check_size(info.path or "array", info.width, info.height)
        self.info = info
        self.length: float | None = None
        self.damage: str | None = None

    @abstractmethod
    def _read_frames(self) -> Iterator[Frame]:
        """Yield frames in order. Those before :attr:`start` may be omitted."""

    def __iter__(self) -> Iterator[Frame]:
        has_frames = False
        for frame in self._read_frames():
            if frame.start >= self.end - TIME_TOLERANCE:
                break
            self.info.frame_count, self.info.duration = frame.index + 1, frame.end
            if frame.end > self.start + TIME_TOLERANCE:
                has_frames = True
                yield frame
        if not has_frames:
            range_error = (
                self.info.frame_count and f"it ends at {self.info.duration:g} s, before the start"
            )
            raise InputError(
                self.info.path or "array", self.damage or range_error or "it has no frames"
            )
