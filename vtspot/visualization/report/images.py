"""The crops and keyframes of a report, collected in one pass over the video."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds, get_text_size
from vtspot.ocr.crops import crop_polygon
from vtspot.structures import Frame, SourceInfo, Span, Track, VideoResult

from .document import encode_image
from .ticker import TickerScanner, needs_stitching

MIN_CROP_HEIGHT, MAX_CROP_HEIGHT, MAX_CROP_WIDTH = 8, 32, 480
#: Keyframes replace a video that the browser cannot play. These limits bound the page's size.
MAX_KEYFRAME_COUNT, MAX_KEYFRAME_SIDE, MAX_IMAGE_SIDE = 120, 640, 1920


class Crop(TypedDict):
    """A track's text, or a segment of a ticker's, with the fields of :class:`Segment`."""

    time: float
    image: str
    width: int
    height: int
    box: list[float]
    position: float


class Keyframe(TypedDict):
    """A frame as a data URL, and the middle of its display time."""

    time: float
    image: str


@dataclass
class ReportImages:
    """Each track's crops by its id, and an even sample of the frames that they are from."""

    crops: dict[int, list[Crop]] = field(default_factory=dict)
    keyframes: list[Keyframe] = field(default_factory=list)
    _frame_count: int = 0
    _stride: int = 1

    def collect(self, result: VideoResult, frames: Iterable[Frame]) -> None:
        """Add the images of `result`. If `frames` raises, those collected so far are kept."""
        tracks_by_frame = group_by_crop_frame(result)
        max_side = MAX_IMAGE_SIDE if result.source.frame_count <= 1 else MAX_KEYFRAME_SIDE
        scanners: list[TickerScanner] = []
        for frame in frames:
            needs_keyframe = not self.keyframes
            for track in tracks_by_frame.pop(frame.index, ()):
                if needs_stitching(track, result.source.width):
                    scanners.append(TickerScanner(track, *frame.image.shape[1::-1]))
                else:
                    self._add_crop(track, frame)
                    needs_keyframe = True
            for scanner in scanners:
                needs_keyframe |= scanner.update(frame)
                if frame.index >= scanner.track.spans[-1].last:
                    self._add_segments(scanner)
            scanners = [s for s in scanners if s.track.id not in self.crops]
            if needs_keyframe:
                self._add_keyframe(frame, max_side)
            if not tracks_by_frame and not scanners:
                break
        for scanner in scanners:
            self._add_segments(scanner)

    def _add_crop(self, track: Track, frame: Frame) -> None:
        polygon = (track.at(frame.index) or track.best_span).polygon
        height = min(MAX_CROP_HEIGHT, max(MIN_CROP_HEIGHT, round(get_text_size(polygon)[1])))
        image = crop_polygon(frame.image, polygon, height)
        time = (frame.start + frame.end) / 2
        self.crops[track.id] = [_encode_crop(time, image, get_bounds(polygon).tolist(), 1.0)]

    def _add_segments(self, scanner: TickerScanner) -> None:
        crops = self.crops[scanner.track.id] = []
        for time, image, box, position in scanner.get_segments():
            if len(image) > MAX_CROP_HEIGHT:
                width = max(1, round(image.shape[1] * MAX_CROP_HEIGHT / len(image)))
                image = cv2.resize(image, (width, MAX_CROP_HEIGHT), interpolation=cv2.INTER_AREA)
            crops.append(_encode_crop(time, image, box, position))

    def _add_keyframe(self, frame: Frame, max_side: int) -> None:
        """Keep every `_stride`-th frame, and double the stride whenever there are too many."""
        if self._frame_count % self._stride == 0:
            time = round((frame.start + frame.end) / 2, 4)
            self.keyframes.append({"time": time, "image": encode_image(frame.image, max_side)})
        self._frame_count += 1
        if len(self.keyframes) > MAX_KEYFRAME_COUNT:
            self.keyframes = self.keyframes[::2]
            self._stride *= 2


def group_by_crop_frame(result: VideoResult) -> dict[int, list[Track]]:
    """Group tracks by the index of the frame to crop; for a ticker, that at which to start."""
    tracks_by_frame = defaultdict(list)
    for track in result.tracks:
        is_ticker = needs_stitching(track, result.source.width)
        index = track.spans[0].first if is_ticker else select_frame(track, result.source)
        tracks_by_frame[index].append(track)
    return tracks_by_frame


def select_frame(track: Track, source: SourceInfo) -> int:
    """Return the track's best frame or, if the frame's edge cuts the text there, a better one."""

    def measure_visible_area(span: Span) -> float:
        corners = get_bounds(span.polygon).reshape(2, 2).clip(0, (source.width, source.height))
        return float(np.prod(corners[1] - corners[0]))

    def is_inside(span: Span) -> bool:
        left, top, right, bottom = get_bounds(span.polygon)
        return min(left, top, source.width - right, source.height - bottom) > 1

    span = track.best_span
    if not is_inside(span):
        inside = [other for other in track.spans if is_inside(other)]
        widest = max(inside or track.spans, key=measure_visible_area)
        # A whole text is preferred, unless it is so small or short that it shows much less.
        if measure_visible_area(widest) < measure_visible_area(span) / 2:
            widest = max(track.spans, key=measure_visible_area)
        span = widest
    return min(max(track.best_frame or 0, span.first), span.last)


def _encode_crop(time: float, image: np.ndarray, box: Iterable[float], position: float) -> Crop:
    scale = min(1, MAX_CROP_WIDTH / image.shape[1])
    return {
        "time": round(time, 4),
        "image": encode_image(image, MAX_CROP_WIDTH),
        "width": max(1, round(image.shape[1] * scale)),
        "height": max(1, round(len(image) * scale)),
        "box": [round(value) for value in box],
        "position": round(position, 4),
    }
