"""Building tracks from parsed instances, with the repairs that all formats need."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import shapely

from vtspot.geometry.polygons import order_corners
from vtspot.structures import SourceInfo, Span, Track, VideoResult

MAX_FRAMES = 10_000_000
MAX_COORDINATE = 1e7

_MARKER = re.compile(r"#+|#+\W*don\W?t[\W_]*care\W*#", re.IGNORECASE)


def is_ignore_marker(text: str | None) -> bool:
    """Return True for ``###``, ``##DONT#CARE##`` and variants, but not for ``#01-15``."""
    return text is not None and _MARKER.fullmatch(text.strip()) is not None


def clean_text(text: object) -> str:
    """Return `text` in NFC, stripped, and with no-break spaces replaced by spaces."""
    return unicodedata.normalize("NFC", str(text)).replace("\xa0", " ").strip()


def parse_int(value: Any) -> int:
    """Return an id or a frame number, which files write as ``7``, ``"7"`` or ``7.0``."""
    match = re.fullmatch(r"\s*(-?\d+)(\.0*)?\s*", str(value))
    if match is None:
        raise ValueError(f"{value!r:.40} is not an integer")
    return int(match[1])


def make_image_annotation(
    polygons: Sequence[np.ndarray], texts: Sequence[str], ignored: Sequence[bool] | None = None
) -> VideoResult:
    """Return the ground truth of one image: a video of one frame, with a track for each word."""
    flags = [False] * len(polygons) if ignored is None else map(bool, ignored)
    tracks = [
        Track(track_id, text, spans=[Span(0, 0, polygon, ignored=flag)], ignored=flag or not text)
        for track_id, (polygon, text, flag) in enumerate(
            zip(polygons, texts, flags, strict=True), 1
        )
    ]
    return VideoResult(SourceInfo(frame_count=1), tracks)


def is_image_annotation(annotation: VideoResult) -> bool:
    return annotation.source.frame_count <= 1 and not annotation.settings.get("video")


def is_labeled(annotation: VideoResult) -> bool:
    """Return False for a video that was prepared without ground truth."""
    return not annotation.settings.get("unlabeled")


def select_frames(video: VideoResult, frames: range) -> VideoResult:
    """Return `video` restricted to `frames`, which are renumbered from 0."""
    tracks = []
    for track in video.tracks:
        tracks.append(replace(track, spans=[]))
        for index, span in track.frames():
            if index in frames:
                position = frames.index(index)
                tracks[-1].extend(replace(span, first=position, last=position))
    source = replace(video.source, frame_count=len(frames))
    return replace(video, source=source, tracks=[track for track in tracks if track.spans])


class AnnotationBuilder:
    """Accumulates the instances of one video or image. An invalid one raises ValueError.

    Args:
        format_name: Recorded as the ``format`` setting of the annotation.
        source: What the file states about the video or image.
    """

    def __init__(self, format_name: str, source: SourceInfo | None = None) -> None:
        self.annotation = VideoResult(source or SourceInfo(), settings={"format": format_name})
        self.repairs: Counter[str] = Counter()
        self._instances: list[tuple[int, Span]] = []

    def add_frame(self, frame: int) -> None:
        """Record that the file covers a frame, with or without text."""
        if not 0 <= frame < MAX_FRAMES:
            raise ValueError(f"the frame number is not between 0 and {MAX_FRAMES:,}")
        source = self.annotation.source
        source.frame_count = max(source.frame_count, frame + 1)

    def add_instance(
        self, points: Any, text: Any, ignored: bool = False, frame: int = 0, track: int = 0
    ) -> None:
        """Add an instance. `points` holds numbers or numeric strings, flat or in pairs."""
        self.add_frame(frame)
        text = None if text is None else clean_text(text)
        ignored = ignored or is_ignore_marker(text)
        coordinates = np.array(points, np.float64)
        if coordinates.size % 2:
            raise ValueError(f"has an odd number of coordinates ({coordinates.size})")
        if not (np.abs(coordinates) < MAX_COORDINATE).all():
            raise ValueError(f"has a coordinate outside ±{MAX_COORDINATE:,.0f}, or NaN")
        if coordinates.size >= 6:
            polygon = coordinates.astype(np.float32).reshape(-1, 2)
            self._instances.append((track, Span(frame, frame, polygon, text=text, ignored=ignored)))
        elif ignored:
            self.repairs["regions of fewer than 3 points skipped"] += 1
        else:
            raise ValueError(f"has {coordinates.size // 2} points, too few for a polygon")

    def build_image(self) -> VideoResult:
        """Return the annotation of an image. A clockwise polygon keeps its first vertex."""
        spans = [span for _, span in self._instances]
        for span in spans:
            ring = shapely.linearrings(span.polygon)
            if len(span.polygon) == 4 and not (ring.is_simple and ring.is_ccw):
                self._set_reordered_polygon(span, order_corners(span.polygon))
            elif not ring.is_ccw:  # Shapely's y axis points up.
                self._set_reordered_polygon(span, span.polygon[::-1].copy())
        polygons, texts = [span.polygon for span in spans], [span.text or "" for span in spans]
        ignored = [span.ignored for span in spans]
        self.annotation.tracks = make_image_annotation(polygons, texts, ignored).tracks
        self.add_frame(0)
        return self._finish()

    def build_video(self, texts: Mapping[int, str] | None = None) -> VideoResult:
        """Return the annotation of a video.

        Args:
            texts: Each track's transcription; the others are ignored in spotting. Without it,
                a track has the text that most of its frames have.
        """
        # Video annotators start at any corner, so the first vertex carries no orientation.
        quads = [span for _, span in self._instances if len(span.polygon) == 4]
        if quads:
            corners = np.stack([span.polygon for span in quads])
            ordered = order_corners(corners)
            for index in np.flatnonzero((corners != ordered).any(axis=(1, 2))):
                self._set_reordered_polygon(quads[index], ordered[index])
        for track_id, file_id, spans in self._separate_tracks():
            text = _get_most_common_text(spans) if texts is None else texts.get(file_id)
            track = Track(track_id, text or "", ignored=text is None)
            for span in spans:
                span.text = None if span.text == track.text else span.text
                track.extend(span)
            self.annotation.tracks.append(track)
        self.annotation.settings["video"] = True
        return self._finish()

    def _separate_tracks(self) -> list[tuple[int, int, list[Span]]]:
        """Return each track's unique id, the id in the file, and its spans of one frame each."""
        tracks: dict[tuple[int, int], list[Span]] = defaultdict(list)
        polygons_by_id: dict[tuple[int, int], set[bytes]] = defaultdict(set)
        for file_id, span in sorted(self._instances, key=lambda entry: entry[1].first):
            known_polygons, key = polygons_by_id[span.first, file_id], span.polygon.tobytes()
            if key in known_polygons:
                self.repairs["duplicate objects skipped"] += 1
                continue
            if known_polygons:
                self.repairs["objects that repeat an id in their frame renumbered"] += 1
            tracks[file_id, len(known_polygons)].append(span)
            known_polygons.add(key)
        unused_ids = count(max((file_id for file_id, _ in tracks), default=0) + 1)
        return [
            (next(unused_ids) if repeat else file_id, file_id, spans)
            for (file_id, repeat), spans in tracks.items()
        ]

    def _set_reordered_polygon(self, span: Span, polygon: np.ndarray) -> None:
        span.polygon = polygon
        self.repairs["polygons reordered clockwise"] += 1

    def _finish(self) -> VideoResult:
        self.annotation.settings["repairs"] = dict(+self.repairs)
        return self.annotation


def _get_most_common_text(spans: Iterable[Span]) -> str | None:
    texts = Counter(span.text for span in spans if span.text and not span.ignored)
    return texts.most_common(1)[0][0] if texts else None
