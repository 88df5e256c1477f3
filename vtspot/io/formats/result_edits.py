"""Converting a stored track to a :class:`Track` whose spans agree with its edited times."""

from dataclasses import replace

import numpy as np

from vtspot.geometry.polygons import rectangle
from vtspot.structures import DEFAULT_FRAME_RATE, SourceInfo, Span, Track

from .result_schema import TrackRecord

#: Twice the precision of stored times, in seconds.
_TIME_TOLERANCE = 2e-6
#: The line height and the bottom margin of a track without spans, as a ratio of the frame height.
_LINE_HEIGHT_RATIO = 0.05


def build_track(record: TrackRecord, track_id: int, source: SourceInfo) -> Track:
    """Return the track of `record`. Its ``start`` and ``end`` override those of its spans.

    Raises:
        ValueError: The track has no duration, or has neither spans nor times.
    """
    spans = [
        Span(s.first, s.last, np.array(s.polygon, np.float32), s.start, s.end, s.text, s.ignored)
        for s in sorted(record.spans, key=lambda span: span.first)
    ]
    start, end = record.start, record.end
    if spans:
        start = spans[0].start if start is None else start
        end = spans[-1].end if end is None else end
    if start is None or end is None:
        raise ValueError("a track without spans needs both start and end")
    if not spans or max(abs(start - spans[0].start), abs(end - spans[-1].end)) > _TIME_TOLERANCE:
        if end <= start:
            raise ValueError(f"end={end:g} is not after start={start:g}")
        spans = spans or [Span(0, -1, _get_default_polygon(record.text, source))]
        spans = _retime_spans(spans, start, end, _get_frame_rate(source))
    kind = record.kind or ("scene" if record.spans else "subtitle")
    is_edited = record.edited or not record.spans
    return Track(
        track_id,
        record.text,
        record.score,
        spans,
        kind,
        record.best_frame,
        record.ignored,
        is_edited,
    )


def _retime_spans(spans: list[Span], start: float, end: float, frame_rate: float) -> list[Span]:
    """Drop the spans outside `start` to `end`, and trim or extend the outer ones to those times."""
    kept = [span for span in spans if span.end > start and span.start < end]
    kept = kept or [min(spans, key=lambda span: max(span.start - end, start - span.end))]
    head, tail = kept[0], kept[-1]
    # Offsets from a span's own frames limit the error where the frame rate is variable.
    first = max(0, head.first + round((start - head.start) * frame_rate))
    last = max(0, tail.last + round((end - tail.end) * frame_rate))
    if head is tail:
        return [replace(head, first=first, last=max(first, last), start=start, end=end)]
    return [
        replace(head, first=min(first, head.last), start=start),
        *kept[1:-1],
        replace(tail, last=max(last, tail.first), end=end),
    ]


def _get_frame_rate(source: SourceInfo) -> float:
    if source.frame_count and source.duration:
        return source.frame_count / source.duration
    return DEFAULT_FRAME_RATE


def _get_default_polygon(text: str, source: SourceInfo) -> np.ndarray:
    """Return a box (4, 2) at the bottom centre of the frame, where a player shows subtitles."""
    line_height = _LINE_HEIGHT_RATIO * source.height
    half_width = min(source.width, max(len(text), 2) * line_height / 2) / 2
    centre, bottom = source.width / 2, source.height - line_height
    return rectangle(centre - half_width, bottom - line_height, centre + half_width, bottom)
