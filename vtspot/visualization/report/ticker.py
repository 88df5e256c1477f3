"""Dividing a ticker, whose text no single frame shows whole, into segments that frames do show."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil, inf
from typing import NamedTuple

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds
from vtspot.structures import Frame, Track

#: The longest segment, in text heights. Short segments wrap like words in a narrow table.
MAX_SEGMENT_ASPECT_RATIO = 5


class Segment(NamedTuple):
    """A part of a ticker, from the keyframe in which it is nearest to the middle of the band.

    Attributes:
        time: The middle of that frame, in seconds.
        image: BGR pixels (H, W, 3).
        box: Left, top, right and bottom in that frame.
        position: Where it ends, as a fraction of the text's length.
    """

    time: float
    image: np.ndarray
    box: tuple[int, int, int, int]
    position: float


class _Keyframe(NamedTuple):
    time: float
    offset: int
    image: np.ndarray


class _Template(NamedTuple):
    """The text's horizontal gradient (H, W), which started at `column` of the band at `offset`."""

    image: np.ndarray
    column: int
    offset: int


def needs_stitching(track: Track, frame_width: int) -> bool:
    """Whether a track is a ticker, or of any kind and scrolls along a row that it fills."""
    if track.kind == "ticker":
        return True
    lefts, tops, rights, bottoms = np.array([get_bounds(s.polygon) for s in track.spans]).T
    height = np.median(bottoms - tops)
    fills_row = (rights - lefts).max() > frame_width - 2 * height
    return bool(fills_row and np.ptp(tops + bottoms) / 2 < height < np.ptp(lefts + rights) / 2)


class TickerScanner:
    """Measures how far a ticker scrolls in its band, and keeps a keyframe every half band width.

    The polygons cannot tell: they are the same in every frame while the text fills the band.
    An offset is the number of pixels scrolled to the left since the track's first frame.
    """

    def __init__(self, track: Track, frame_width: int, frame_height: int) -> None:
        self.track = track
        boxes = np.array([get_bounds(span.polygon) for span in track.spans])  # (N, 4)
        self.left, self.right = _clip_range([boxes[:, 0].min(), boxes[:, 2].max()], frame_width)
        self.top, self.bottom = _clip_range(np.median(boxes[:, 1::2], axis=0), frame_height)
        self.width = self.right - self.left
        self.keyframes: list[_Keyframe] = []
        self.offset = 0
        #: The extent of the text, in band columns at offset 0.
        self.text_start, self.text_stop = inf, -inf
        self._template: _Template | None = None

    def update(self, frame: Frame) -> bool:
        """Add the next frame of the video, and return whether it became a keyframe."""
        span = self.track.at(frame.index)
        if span is None:
            return False
        band = np.s_[self.top : self.bottom, self.left : self.right]
        gradient = cv2.Sobel(frame.planes()[0][band], cv2.CV_32F, 1, 0)
        self.offset += self._measure_shift(gradient)
        start, stop = _clip_range(get_bounds(span.polygon)[::2] - self.left, self.width)
        self.text_start = min(self.text_start, start + self.offset)
        self.text_stop = max(self.text_stop, stop + self.offset)
        # Renewing the template in every frame would accumulate the rounding of each shift.
        template = self._template
        if template is None or abs(self.offset - template.offset) > template.image.shape[1] / 8:
            self._template = _Template(gradient[:, start:stop], start, self.offset)
        is_last = frame.index == self.track.spans[-1].last
        distance = abs(self.offset - self.keyframes[-1].offset) if self.keyframes else inf
        if distance < self.width / 2 and not (is_last and distance):
            return False
        time = (frame.start + frame.end) / 2
        self.keyframes.append(_Keyframe(time, self.offset, frame.image[band].copy()))
        return True

    def get_segments(self) -> list[Segment]:
        """Return the segments in reading order. Side by side, they show the whole text."""
        segments = list(self._iter_segments())
        if not _is_right_to_left(self.track.text):
            return segments
        starts = [0.0, *(segment.position for segment in segments)]
        return [s._replace(position=1 - start) for s, start in zip(segments, starts)][::-1]

    def stitch_segments(self) -> np.ndarray:
        """Return the whole text as one BGR strip (H, W, 3)."""
        return np.hstack([segment.image for segment in self._iter_segments()])

    def _iter_segments(self) -> Iterator[Segment]:
        keyframes = sorted(self.keyframes, key=lambda keyframe: keyframe.offset)
        borders = [(a.offset + b.offset + self.width) // 2 for a, b in pairwise(keyframes)]
        max_length = MAX_SEGMENT_ASPECT_RATIO * (self.bottom - self.top)
        for keyframe, (start, stop) in zip(keyframes, pairwise([-inf, *borders, inf])):
            start = max(start, self.text_start, keyframe.offset) - keyframe.offset
            stop = min(min(stop, self.text_stop) - keyframe.offset, self.width)
            segment_count = max(0, ceil((stop - start) / max_length))
            columns = np.linspace(start, stop, segment_count + 1).astype(int).tolist()
            for left, right in pairwise(columns):
                box = (self.left + left, self.top, self.left + right, self.bottom)
                length = right + keyframe.offset - self.text_start
                position = length / (self.text_stop - self.text_start)
                yield Segment(keyframe.time, keyframe.image[:, left:right], box, position)

    def _measure_shift(self, gradient: np.ndarray) -> int:
        """Return the pixels scrolled since the previous frame, by cross-correlation."""
        if self._template is None:
            return 0
        radius = max(self.width // 8, 1)
        margin = self.width + radius
        padded = np.pad(gradient, ((0, 0), (margin, margin)))
        template, column, offset = self._template
        left = margin + column + offset - self.offset - radius
        window = padded[:, left : left + template.shape[1] + 2 * radius]
        scores = cv2.matchTemplate(window, template, cv2.TM_CCORR)[0]  # (2 * radius + 1,)
        return radius - int(scores.argmax()) if scores.max() > 0 else 0


def _clip_range(ends: Iterable[float], length: int) -> tuple[int, int]:
    """Return the nearest range of at least one pixel within `length`."""
    start, stop = ends
    first = min(max(round(start), 0), length - 1)
    return first, min(max(round(stop), first + 1), length)


def _is_right_to_left(text: str) -> bool:
    """Return whether the first character with a strong direction is right-to-left."""
    classes = map(unicodedata.bidirectional, text)
    return next((name for name in classes if name in ("L", "R", "AL")), "L") != "L"
