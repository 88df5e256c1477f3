"""Where a track's text is at any time: within its spans, in its gaps, and beyond its ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import compute_signed_area, get_thickness
from vtspot.structures import Span, Track

#: Seconds without a polygon that are bridged, within a track or between two linked tracks.
MAX_GAP = 1.0
#: Linked tracks share more than this fraction of the smaller polygon.
MIN_LINK_OVERLAP = 0.4
#: Their text heights differ by this factor at most, so a plate is not linked to its car.
MAX_LINK_HEIGHT_RATIO = 2.5
#: Seconds at a track's end to which its motion is fitted.
FIT_DURATION = 0.2
#: Extrapolated text grows or shrinks by this factor at most.
MAX_SCALE_CHANGE = 2.0


class Trajectory:
    """A track's polygon as a function of time. A span's polygon holds at its frames' starts."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self._starts = [span.start for span in track.spans]

    def get_spans(self, start: float, end: float) -> list[Span]:
        """Return the spans that are shown between two times."""
        first = max(bisect_right(self._starts, start) - 1, 0)
        spans = self.track.spans[first : bisect_left(self._starts, end)]
        return [span for span in spans if span.end > start]

    def extrapolate_forward(self, span: Span, time: float) -> np.ndarray:
        """Return the polygon at `time`, from the motion that leads up to the end of `span`."""
        history = self.get_spans(span.end - FIT_DURATION, span.end)
        return _extrapolate_polygon(history or [span], span, time)

    def extrapolate_backward(self, span: Span, time: float) -> np.ndarray:
        history = self.get_spans(span.start, span.start + FIT_DURATION)
        return _extrapolate_polygon(history or [span], span, time)

    def get_neighbors(self, time: float) -> tuple[Span | None, Span | None]:
        """Return the last span that starts at or before `time`, and the first one after it."""
        index = bisect_right(self._starts, time)
        spans = self.track.spans
        return spans[index - 1] if index else None, spans[index] if index < len(spans) else None

    def predict_polygon(self, time: float) -> np.ndarray:
        previous, _ = self.get_neighbors(time)
        if previous is None:
            return self.extrapolate_backward(self.track.spans[0], time)
        return previous.polygon if time < previous.end else self.extrapolate_forward(previous, time)

    def is_linked_to(self, other: Trajectory) -> bool:
        """Whether two tracks occupy one position, at once or one after the other."""
        latest_start = max(self.track.start, other.track.start)
        earliest_end = min(self.track.end, other.track.end)
        if latest_start - earliest_end > MAX_GAP:
            return False
        for time in (latest_start, earliest_end - 1e-3):
            first, second = self.predict_polygon(time), other.predict_polygon(time)
            smaller, larger = sorted(map(get_thickness, (first, second)))
            if larger > MAX_LINK_HEIGHT_RATIO * smaller:
                continue
            overlap = Overlap([first], [second], convex=True)
            if max(overlap.iof_first[0, 0], overlap.iof_second[0, 0]) > MIN_LINK_OVERLAP:
                return True
        return False


class TrajectoryIndex:
    """Finds the trajectories that are linked to a given one, without testing every pair."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.trajectories = [Trajectory(track) for track in tracks]
        self._starts = np.array([track.start for track in tracks])
        self._ends = np.array([track.end for track in tracks])
        self._boxes = np.reshape([_get_search_box(track) for track in tracks], (-1, 2, 2))

    def find_linked(self, query: Trajectory) -> Iterator[Trajectory]:
        track, (low, high) = query.track, _get_search_box(query.track)
        is_near = (self._starts <= track.end + MAX_GAP) & (self._ends >= track.start - MAX_GAP)
        is_near &= ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
        for index in np.flatnonzero(is_near):
            other = self.trajectories[index]
            if other.track is not track and query.is_linked_to(other):
                yield other


def _get_search_box(track: Track) -> np.ndarray:
    """Return the corners (2, 2) of a box around a track's path, extended by its own travel."""
    points = np.concatenate([span.polygon for span in track.spans])
    travel = np.ptp([span.polygon.mean(axis=0) for span in track.spans], axis=0)
    return np.stack([points.min(axis=0) - travel, points.max(axis=0) + travel])


def _extrapolate_polygon(history: Sequence[Span], anchor: Span, time: float) -> np.ndarray:
    """Move `anchor`'s polygon to `time`, assuming a constant velocity in three dimensions.

    Under a perspective camera, (x, y, 1) / size is then linear in time. Unlike a constant image
    velocity, this follows an approaching object, which accelerates as it grows.
    """
    if len(history) < 2:
        return anchor.polygon
    times = np.array([(span.start + span.end) / 2 for span in history])
    center = anchor.polygon.mean(axis=0)
    states = np.array([_get_state(span.polygon - center) for span in history])  # (N, 3)
    weights = times - times.mean()
    velocity = weights @ states / max(weights @ weights, 1e-12)
    anchor_state = _get_state(anchor.polygon - center)
    # The time from the nearest frame of `anchor`.
    frame_duration = (anchor.end - anchor.start) / (anchor.last - anchor.first + 1)
    elapsed = time - np.clip(time, anchor.start, anchor.end - frame_duration)
    depth_change = velocity[2] * elapsed / anchor_state[2]
    limited_change = np.clip(depth_change, 1 / MAX_SCALE_CHANGE - 1, MAX_SCALE_CHANGE - 1)
    if limited_change != depth_change:
        elapsed *= limited_change / depth_change
    state = anchor_state + velocity * elapsed
    scale = anchor_state[2] / state[2]
    return (center + state[:2] / state[2] + (anchor.polygon - center) * scale).astype(np.float32)


def _get_state(polygon: np.ndarray) -> np.ndarray:
    size = max(abs(compute_signed_area(polygon)), 1.0) ** 0.5
    return np.append(polygon.mean(axis=0), 1.0) / size
