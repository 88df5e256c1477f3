"""Spotting frame by frame, for cameras and streams."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from vtspot.errors import UsageError
from vtspot.io.sources.arrays import convert_to_bgr
from vtspot.io.sources.source import check_size
from vtspot.structures import DEFAULT_FRAME_RATE, Frame, SourceInfo, Track
from vtspot.tracking import VideoSpotter
from vtspot.tracking.run import clip_region


class LiveSession:
    """Takes one frame at a time, and keeps nothing of the tracks that have ended.

    Args:
        spotter: It is reset, and must not be used elsewhere until the session is closed.
        region: Left, top, right, bottom in pixels. Polygons stay those of the whole frame.

    Attributes:
        finished_tracks: The complete tracks that ended in the last call.
    """

    def __init__(self, spotter: VideoSpotter, region: Sequence[int] | None = None) -> None:
        self.finished_tracks: list[Track] = []
        self._spotter, self._region = spotter, region
        self._previous: Frame | None = None
        self._frame_shape: tuple[int, ...] | None = None
        self._box: tuple[int, ...] | None = None
        self._is_closed = False
        spotter.reset()

    def push(self, image: np.ndarray, timestamp: float) -> list[Track]:
        """Take a uint8 BGR image (H, W, 3), and return the active tracks, each with one span.

        Args:
            timestamp: Seconds on any clock. It must increase; frames may be skipped.
        """
        previous = self._previous
        index = previous.index + 1 if previous else 0
        image = convert_to_bgr(image, index)
        if not isfinite(timestamp) or (previous and timestamp <= previous.start):
            cause = f"later than the previous frame's {previous.start}" if previous else "finite"
            raise UsageError(f"timestamp is {timestamp}, but must be {cause}")
        if previous is None:
            check_size("array", *image.shape[1::-1])
            return self.push_frame(
                Frame(index, timestamp, timestamp + 1 / DEFAULT_FRAME_RATE, image)
            )
        if image.shape != self._frame_shape:
            raise UsageError(
                f"image has shape {image.shape}, but the first had {self._frame_shape}"
            )
        # The next timestamp is not known yet, so the frame's duration is an estimate.
        end = max(timestamp + min(timestamp - previous.start, 1 / DEFAULT_FRAME_RATE), previous.end)
        return self.push_frame(Frame(index, timestamp, end, image))

    def push_frame(self, frame: Frame) -> list[Track]:
        """Like :meth:`push`, for a frame that has its index and times."""
        if self._is_closed:
            raise UsageError("the session is closed; call start_session() for a new one")
        if self._frame_shape is None:
            height, width = frame.image.shape[:2]
            if self._region is not None:
                self._box = clip_region(self._region, SourceInfo("", width, height))
            self._frame_shape = frame.image.shape
        self._previous = frame
        finished = self._spotter.update(frame.crop_region(*self._box) if self._box else frame)
        self.finished_tracks = list(map(self._map_to_source, finished))
        return list(map(self._map_to_source, self._spotter.get_active_tracks()))

    def close(self) -> list[Track]:
        """End the session, and return the tracks that were still open."""
        is_open = self._previous is not None and not self._is_closed
        self._is_closed = True
        finished = self._spotter.finish() if is_open else []
        self.finished_tracks = list(map(self._map_to_source, finished))
        return self.finished_tracks

    def _map_to_source(self, track: Track) -> Track:
        """Return a track in whole-frame pixels, with its spans' estimated ends corrected."""
        origin = np.array(self._box[:2] if self._box else (0, 0), np.float32)
        spans = [replace(span, polygon=span.polygon + origin) for span in track.spans]
        for span, following in pairwise(spans):
            is_adjacent = following.first == span.last + 1
            span.end = following.start if is_adjacent else min(span.end, following.start)
        return replace(track, spans=spans)


def iter_live_tracks(
    session: LiveSession, frames: Iterable[Frame], on_event: Callable[[dict[str, Any]], None]
) -> Iterator[Track]:
    """Yield each track once it has ended, and call `on_event` for each change as it happens."""
    visible: dict[int, Track] = {}
    time = 0.0
    for frame in frames:
        previous, visible = visible, {track.id: track for track in session.push_frame(frame)}
        for event in _iter_events(frame.start, previous, visible, session.finished_tracks):
            on_event(event)
        yield from session.finished_tracks
        time = frame.end
    for event in _iter_events(time, visible, {}, session.close()):
        on_event(event)
    yield from session.finished_tracks


def _iter_events(
    time: float, previous: dict[int, Track], visible: dict[int, Track], finished: list[Track]
) -> Iterator[dict[str, Any]]:
    for track in previous.values():
        if track.id not in visible:
            yield _encode_event("disappear", time, track)
    for track in finished:
        yield _encode_event("finish", time, track) | {"end": round(track.end, 3)}
    for track in visible.values():
        if track.id not in previous:
            yield _encode_event("appear", time, track)
        elif track.text != previous[track.id].text:
            yield _encode_event("change", time, track)


def _encode_event(name: str, time: float, track: Track) -> dict[str, Any]:
    return {
        "event": name,
        "time": round(time, 3),
        "id": int(track.id),
        "text": track.text,
        "score": round(float(track.score), 4),
        "polygon": track.best_span.polygon.astype(float).round(1).tolist(),
        "start": round(track.start, 3),
    }
