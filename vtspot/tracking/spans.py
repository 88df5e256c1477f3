"""From a tracklet's polygons and transcriptions to tracks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vtspot.geometry.polygons import get_bounds, get_thickness
from vtspot.structures import Span, Track

from .pyramid import Timestamp
from .spotter import SPAN_TOLERANCE
from .tracklet import Transcription

#: Text whose position varies by less than this fraction of its height is static.
_MAX_JITTER = 0.3


def append_spans(spans: list[Span], later: Sequence[Span]) -> None:
    """Append in place, merging consecutive spans whose polygons are the same."""
    track = Track(0, spans=spans)
    for span in later:
        track.extend(span, SPAN_TOLERANCE)


def split_spans(spans: Sequence[Span], onset: Timestamp) -> tuple[list[Span], list[Span]]:
    """Return the spans before a frame, and those from that frame on."""
    before = [span for span in spans if span.first < onset.frame]
    after = [span for span in spans if span.last >= onset.frame]
    if before and after and before[-1] is after[0]:
        before[-1] = replace(before[-1], last=onset.frame - 1, end=onset.start)
        after[0] = replace(after[0], first=onset.frame, start=onset.start)
    return before, after


def build_track(transcription: Transcription, spans: Sequence[Span]) -> Track:
    """Return the finished track. A static one gets the median polygon of its detections."""
    ranked = sorted(
        transcription.observations,
        key=lambda each: (each.recognition.text == transcription.text, each.quality),
        reverse=True,
    )
    best = ranked[0]
    if _is_static(spans):
        polygons = [
            each.polygon
            for each in ranked
            if (each.recognition.text, each.polygon.shape)
            == (best.recognition.text, best.polygon.shape)
        ]
        median = np.median(polygons, axis=0)
        spans = [replace(span, polygon=median) for span in spans]
    track = Track(transcription.id, transcription.text, transcription.score)
    append_spans(track.spans, spans)
    frames = (each.timestamp.frame for each in ranked)
    track.best_frame = next(filter(track.at, frames), spans[0].first)
    return track


def _is_static(spans: Sequence[Span]) -> bool:
    """Whether the box keeps its centre line, and one of its ends, as typed text also does."""
    boxes = np.array([get_bounds(span.polygon) for span in spans])
    left, _, right, _ = np.ptp(boxes, axis=0)
    vertical = np.ptp(boxes[:, 1::2].mean(axis=1))
    return max(min(left, right), vertical) < _MAX_JITTER * get_thickness(spans[0].polygon)
