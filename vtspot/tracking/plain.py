"""The baseline trackers of TransDETR's Table 2: per-frame detections, linked and nothing else."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, ClassVar

from vtspot.ocr import ImageSpotter, RecognitionResult
from vtspot.ocr.recognition import get_recognitions
from vtspot.registry import SPOTTERS
from vtspot.structures import Frame, Span, TextInstances, Track

from .association import Associator
from .spotter import Tracker
from .transcriber import Transcriber


@dataclass(eq=False)
class _OpenTrack:
    """A track, its last detection, and its most confident results with their scores and frames."""

    track: Track
    detection: TextInstances
    results: list[tuple[float, int, RecognitionResult]] = field(default_factory=list)


class PlainTracker(Tracker):
    """Matches each frame's detections to the last ones of the open tracks.

    There is no motion model, back-filling or filter: each detection becomes exactly one box.

    Args:
        costs, max_cost: See :class:`Associator`. The costs default to the class's own.
        max_gap: Seconds for which a track with no detection stays open.
        spotter, level, every_frame: See :class:`Tracker`.
    """

    default_cost: ClassVar[str]

    def __init__(
        self,
        spotter: ImageSpotter | Mapping[str, Any],
        costs: Sequence[Mapping[str, Any]] | None = None,
        max_cost: float = 0.5,
        max_gap: float = 0.0,
        level: str = "line",
        every_frame: bool = False,
    ) -> None:
        super().__init__(spotter, level, every_frame)
        self.associator = Associator(costs or [{"type": self.default_cost}], max_cost)
        self.transcriber = Transcriber(self.spotter.compute_log_prior)
        self.max_gap = max_gap
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._open: list[_OpenTrack] = []
        self._visible: list[_OpenTrack] = []
        self._ids = count(1)

    def update(self, frame: Frame) -> list[Track]:
        detections = self.spotter.spot_image(frame.image, self.level)
        previous = TextInstances.concatenate([detections[:0], *(o.detection for o in self._open)])
        matches = self.associator.match(previous, detections)
        self._visible = []
        for index, result in enumerate(get_recognitions(detections)):
            if index not in matches:
                self._open.append(_OpenTrack(Track(next(self._ids)), detections[[index]]))
            entry = self._open[matches.get(index, -1)]
            entry.detection = detections[[index]]
            polygon = detections.polygons[index]
            entry.track.extend(Span(frame.index, frame.index, polygon, frame.start, frame.end))
            heapq.heappush(entry.results, (result.score, frame.index, result))
            if len(entry.results) > self.transcriber.max_observations:
                heapq.heappop(entry.results)
            self._visible.append(entry)
        ended = [entry for entry in self._open if frame.end - entry.track.end > self.max_gap]
        self._open = [entry for entry in self._open if entry not in ended]
        return list(map(self._close_track, ended))

    def finish(self) -> list[Track]:
        ended, self._open, self._visible = self._open, [], []
        return list(map(self._close_track, ended))

    def get_active_tracks(self) -> list[Track]:
        tracks = []
        for entry in self._visible:
            best, last = max(entry.results)[2], entry.track.spans[-1]
            span = replace(last, first=last.last, start=entry.track.start)
            tracks.append(Track(entry.track.id, best.text, best.score, [span]))
        return tracks

    def _close_track(self, entry: _OpenTrack) -> Track:
        voted = self.transcriber.vote_text([result for *_, result in entry.results])
        best_frame = max(entry.results)[1]
        return replace(entry.track, text=voted.text, score=voted.score, best_frame=best_frame)


@SPOTTERS.register_module()
class IoUTracker(PlainTracker):
    """Links detections by the IoU of their polygons."""

    default_cost = "IoUCost"


@SPOTTERS.register_module()
class TranscriptionTracker(PlainTracker):
    """Links neighbouring detections by the edit distance of their texts."""

    default_cost = "TranscriptionCost"
