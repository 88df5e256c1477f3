"""Text lines as a viewer sees them appear and disappear, assembled from tracks.

A track is not yet a line: it may bridge an absence, follow a line that rolls up, or hold one word.
Times are in seconds. Distances are in text heights, so nothing depends on the resolution.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vtspot.structures import Span, Track

#: The parts of one subtitle may start or end this far apart. A longer span is static.
TIME_TOLERANCE = 0.3
#: Static text seems to move at most this far, from detector jitter.
MAX_STATIC_TRAVEL = 0.25
#: Two boxes on one row overlap vertically by at least this much.
MIN_ROW_OVERLAP = 0.6
#: The largest vertical gap between two lines of one subtitle.
MAX_LINE_GAP = 1.2
#: A vertical line is at least this many times as tall as it is wide.
MIN_COLUMN_ASPECT = 1.5
#: A line's position is measured in this many evenly spaced frames.
SAMPLE_COUNT = 9


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(eq=False)
class Line:
    """One uninterrupted appearance of one text line.

    Attributes:
        box: Its median position in line coordinates. For a vertical line those are the frame's
            (y, -x), in which columns become rows, and right to left becomes top to bottom.
        travel: How far it moves along and across its reading direction.
    """

    tracks: list[Track]
    text: str
    score: float
    start: float
    end: float
    box: Box
    is_vertical: bool = False
    travel: tuple[float, float] = (0.0, 0.0)
    is_edited: bool = False

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def height(self) -> float:
        return max(1.0, self.box.bottom - self.box.top)

    @property
    def is_static(self) -> bool:
        return max(self.travel) < MAX_STATIC_TRAVEL

    @property
    def frame_box(self) -> Box:
        left, top, right, bottom = self.box
        return Box(-bottom, left, -top, right) if self.is_vertical else self.box

    def measure_gaps(self, other: Line) -> tuple[float, float]:
        """Return the gaps along and across the reading direction. An overlap is negative."""
        if self.is_vertical != other.is_vertical:
            return np.inf, np.inf
        first, second, height = self.box, other.box, min(self.height, other.height)
        along = max(first.left, second.left) - min(first.right, second.right)
        across = max(first.top, second.top) - min(first.bottom, second.bottom)
        return along / height, across / height

    def is_synchronous_with(self, other: Line) -> bool:
        offset = max(abs(self.start - other.start), abs(self.end - other.end))
        return offset <= self._get_time_tolerance(other)

    def is_concurrent_with(self, other: Line) -> bool:
        overlap = min(self.end, other.end) - max(self.start, other.start)
        return overlap > self._get_time_tolerance(other)

    def is_stacked_with(self, other: Line) -> bool:
        """Whether one is directly above the other, for at least a part of its duration."""
        along, across = self.measure_gaps(other)
        is_adjacent = along < 0 and -MIN_ROW_OVERLAP <= across < MAX_LINE_GAP
        return is_adjacent and self.is_concurrent_with(other)

    def _get_time_tolerance(self, other: Line) -> float:
        return min(TIME_TOLERANCE, self.duration / 2, other.duration / 2)


def split_track(track: Track) -> Iterator[Line]:
    """Yield a line for each run of consecutive frames, and for each static position."""
    spans = track.spans
    gaps = [i for i in range(1, len(spans)) if spans[i].first > spans[i - 1].last + 1]
    for first, stop in pairwise([0, *gaps, len(spans)]):
        run = spans[first:stop]
        yield from _split_at_steps(track, run) or [_build_line(track, run, run)]


def merge_boxes(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def is_wide(character: str) -> bool:
    """Whether it is full-width. Such scripts have no word spaces, and can be set in columns."""
    return unicodedata.east_asian_width(character) in ("W", "F")


def _split_at_steps(track: Track, spans: list[Span]) -> list[Line]:
    """Split mostly static text that moves in steps, as roll-up captions do; else return [].

    A step belongs to the line that it leads to.
    """
    static_indices = [
        i for i, s in enumerate(spans) if s.end - s.start > TIME_TOLERANCE and s.last > s.first
    ]
    static_duration = sum(spans[i].end - spans[i].start for i in static_indices)
    if len(static_indices) < 2 or static_duration <= (spans[-1].end - spans[0].start) / 2:
        return []
    groups = [[static_indices[0]]]
    for previous, index in pairwise(static_indices):
        boxes = _compute_boxes([spans[previous], spans[index]])
        thickness = (boxes[:, 2:] - boxes[:, :2]).min()
        if (
            np.ptp(_compute_anchors(boxes), axis=0).min(axis=0).max()
            > MAX_STATIC_TRAVEL * thickness
        ):
            groups.append([])
        groups[-1].append(index)
    bounds = pairwise([0, *(group[-1] + 1 for group in groups[:-1]), len(spans)])
    return [
        _build_line(track, spans[first:stop], spans[group[0] : group[-1] + 1])
        for (first, stop), group in zip(bounds, groups)
    ]


def _build_line(track: Track, spans: list[Span], measured_spans: list[Span]) -> Line:
    """Take the times from `spans`, and the geometry from quantiles of `measured_spans`.

    Quantiles ignore a bad detection, and a subtitle that slides or grows into position.
    """
    first, last = measured_spans[0].first, measured_spans[-1].last
    frames = first + (last - first + 1) * (2 * np.arange(SAMPLE_COUNT) + 1) // (2 * SAMPLE_COUNT)
    indices = np.searchsorted([span.last for span in measured_spans], frames)
    boxes = _compute_boxes([measured_spans[index] for index in indices])
    left, top, right, bottom = np.sort(boxes, axis=0)[SAMPLE_COUNT // 2].tolist()
    anchors, quartile = np.sort(_compute_anchors(boxes), axis=0), SAMPLE_COUNT // 4
    along, across = (2 * (anchors[-1 - quartile] - anchors[quartile]).min(axis=0)).tolist()

    text = track.text.strip()
    is_tall = bottom - top > MIN_COLUMN_ASPECT * (right - left)
    is_vertical = is_tall and len(text) > 1 and any(map(is_wide, text))
    box = Box(left, top, right, bottom)
    if is_vertical:
        box, along, across = Box(top, -right, bottom, -left), across, along
    line = Line([track], text, track.score, spans[0].start, spans[-1].end, box, is_vertical)
    line.travel = along / line.height, across / line.height
    line.is_edited = track.edited
    return line


def _compute_boxes(spans: list[Span]) -> np.ndarray:
    """Return (N, 4) boxes in whole pixels, which are the same before and after saving as JSON."""
    boxes = np.array(
        [[span.polygon.min(axis=0), span.polygon.max(axis=0)] for span in spans], float
    )
    return np.floor(boxes.round(1).reshape(-1, 4) + 0.5)


def _compute_anchors(boxes: np.ndarray) -> np.ndarray:
    """Return both corners and the centre, (N, 3, 2). A box that only grows keeps one of them."""
    return np.stack([boxes[:, :2], boxes[:, 2:], (boxes[:, :2] + boxes[:, 2:]) / 2], axis=1)
