"""Schedulers, which decide when and where to run the networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2

from vtspot.ocr import InferenceRequest, Region
from vtspot.ocr.strokes import STROKE_CONTRAST
from vtspot.registry import SPOTTERS

from .changes import CHROMA_PLANES, LUMA_PLANES, find_new_strokes
from .pyramid import FramePyramid
from .tracklet import BORDER_MARGIN, Tracklet, TrackState, measure_border_margin

#: Seconds by which a check may be early, for rates such as 29.97 and times in milliseconds.
_TIME_TOLERANCE = 0.01


@dataclass
class Scheduler(ABC):
    """The contract of a scheduler. See :class:`TrackingSpotter` for the arguments."""

    shortest: float
    longest_interval: float
    second_look: bool

    def reset(self) -> None:  # noqa: B027  A scheduler need not have state.
        """Start a new video."""

    @abstractmethod
    def plan_inference(
        self, tracklets: Sequence[Tracklet], pyramid: FramePyramid
    ) -> InferenceRequest:
        """Return what to run on this frame. Its `polygons` are keyed by the tracklets' ids."""


@SPOTTERS.register_module()
class EveryFrameScheduler(Scheduler):
    """Detects and recognizes all text in every frame."""

    def plan_inference(
        self, tracklets: Sequence[Tracklet], pyramid: FramePyramid
    ) -> InferenceRequest:
        polygons = {one.id: one.polygon for one in tracklets if one.state != TrackState.LOST}
        return InferenceRequest(full_frame=True, polygons=polygons)


@SPOTTERS.register_module()
@dataclass
class AdaptiveScheduler(Scheduler):
    """Runs the networks only on strokes that are new and on text that has changed or is uncertain.

    Args:
        max_change: An appearance change above this is always verified. A smaller one is skipped
            while recent changes as large were false alarms, as on a busy background.
        max_drift: Text that has drifted further from its last detection is detected again.
        quality_gain: Text whose image quality has grown by this factor is recognized again.
        max_queries: Tentative text is recognized so many times, at intervals that double.
        use_chroma: Also notice new text that differs from its background in colour only.
    """

    max_change: float = 0.15
    max_drift: float = 0.4
    quality_gain: float = 1.4
    max_queries: int = 5
    use_chroma: bool = True

    def reset(self) -> None:
        self._last_checked: FramePyramid | None = None
        self._last_searched: FramePyramid | None = None  # In full, and in the current shot.

    def plan_inference(
        self, tracklets: Sequence[Tracklet], pyramid: FramePyramid
    ) -> InferenceRequest:
        if pyramid.starts_shot:
            self._last_searched = None
        to_detect = [tracklet for tracklet in tracklets if self._has_changed(tracklet)]
        previous, now = self._last_checked, pyramid.timestamp.end
        elapsed = now - previous.timestamp.end if previous and pyramid.is_timed else self.shortest
        if elapsed < self.shortest - _TIME_TOLERANCE:
            return self._build_request(tracklets, pyramid, to_detect)

        self._last_checked = pyramid
        to_detect += [one for one in tracklets if self._needs_detection(one, pyramid, elapsed)]
        to_recognize = [one for one in tracklets if self._needs_recognition(one, now)]
        to_detect += [one for one in to_recognize if self.second_look or one.motion.is_static]
        if previous is None or self._is_search_due(pyramid):
            self._last_searched = pyramid
            return self._build_request(tracklets, pyramid, [], to_detect + to_recognize, None)
        # A tracklet explains its own strokes, but not those that have come in front of it.
        explained = [one.polygon for one in tracklets if one.motion.drift < self.max_drift]
        planes = LUMA_PLANES + CHROMA_PLANES if self.use_chroma else LUMA_PLANES
        regions = find_new_strokes(previous, pyramid, explained, planes)
        return self._build_request(tracklets, pyramid, to_detect, to_recognize, regions)

    def _build_request(
        self,
        tracklets: Sequence[Tracklet],
        pyramid: FramePyramid,
        to_detect: Sequence[Tracklet],
        to_recognize: Sequence[Tracklet] = (),
        regions: Sequence[Region] | None = (),
    ) -> InferenceRequest:
        """`regions` are those with new strokes, or None for the full frame."""
        surroundings = [Region.from_polygon(one.polygon, pyramid.size) for one in to_detect]
        queried = {*to_detect, *to_recognize}
        visible = [one for one in tracklets if one.state != TrackState.LOST]
        plausible = {*visible, *(t for t in tracklets if t.motion.is_ambiguous)}
        return InferenceRequest(
            full_frame=regions is None,
            regions=[*(regions or ()), *dict.fromkeys(surroundings)],
            polygons={
                one.id: one.polygon for one in tracklets if one in queried and one in plausible
            },
            known_polygons=[one.polygon for one in visible if one not in queried],
        )

    def _has_changed(self, tracklet: Tracklet) -> bool:
        if tracklet.change is None:
            return False
        false_alarms = [
            observation.change
            for earlier, observation in pairwise(tracklet.transcription.observations)
            if observation.recognition.text == earlier.recognition.text
            and observation.timestamp.end > tracklet.change.timestamp.end - self.longest_interval
        ]
        return tracklet.change.magnitude > min(2 * max(false_alarms, default=0), self.max_change)

    def _needs_detection(self, tracklet: Tracklet, pyramid: FramePyramid, elapsed: float) -> bool:
        """Whether the text was lost since the last check, or its polygon may be outdated."""
        now, size = pyramid.timestamp.end, pyramid.size
        if tracklet.state == TrackState.LOST:
            is_open = (
                tracklet.motion.is_ambiguous or tracklet.query_time <= tracklet.last_visible_time
            )
            return is_open and tracklet.last_visible_time >= now - elapsed
        last = tracklet.transcription.observations[-1]
        if last.is_truncated and tracklet.query_time <= last.timestamp.end:
            margins = [measure_border_margin(p, size) for p in (last.polygon, tracklet.polygon)]
            if margins[1] > margins[0] + BORDER_MARGIN:
                return True  # What the border hid has come into view.
        is_due = now - tracklet.query_time > 2 * self.shortest - _TIME_TOLERANCE
        return is_due and tracklet.motion.drift > self.max_drift

    def _needs_recognition(self, tracklet: Tracklet, now: float) -> bool:
        """Whether another recognition may improve the text."""
        if tracklet.state == TrackState.LOST:
            return False
        best_quality = max(one.quality for one in tracklet.transcription.observations)
        if tracklet.motion.quality > self.quality_gain * best_quality:
            return True
        last = tracklet.transcription.observations[-1]
        if len(last.recognition.text) < len(tracklet.transcription.text) and not last.is_truncated:
            # The last view was partial. If the template matches, the occlusion has passed.
            return (
                tracklet.motion.drift < self.max_drift and tracklet.query_time <= last.timestamp.end
            )
        if tracklet.state == TrackState.CONFIRMED or tracklet.query_count >= self.max_queries:
            return False
        interval = self.shortest * 2**tracklet.query_count
        if tracklet.motion.is_static:  # Subtitles are brief, and leave time for more recognitions.
            interval /= 2
        return now - tracklet.query_time > interval - _TIME_TOLERANCE

    def _is_search_due(self, pyramid: FramePyramid) -> bool:
        """Whether to detect in the full frame, for text that has appeared too slowly to be new."""
        if (last := self._last_searched) is None:
            return True
        if pyramid.timestamp.end - last.timestamp.end < self.longest_interval:
            return False
        return cv2.norm(pyramid.get_plane(1), last.get_plane(1), cv2.NORM_INF) > STROKE_CONTRAST / 4
