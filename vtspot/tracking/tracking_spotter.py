"""The default tracker, which runs the networks only when and where the video needs them."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import get_thickness
from vtspot.ocr import ImageSpotter, InferenceRequest, RecognitionResult
from vtspot.ocr.duplicates import estimate_correct_characters, find_duplicates
from vtspot.ocr.recognition import CONFIDENT_SCORE, get_recognitions
from vtspot.registry import SPOTTERS
from vtspot.structures import Frame, Span, TextInstances, Track

from .association import Associator
from .motion import MotionModel, MotionState
from .pyramid import FramePyramid
from .scheduler import Scheduler
from .spans import append_spans, build_track, split_spans
from .spotter import Tracker
from .track_filter import TrackFilter, is_legible
from .tracklet import (
    BORDER_MARGIN,
    AppearanceChange,
    Observation,
    Tracklet,
    TrackState,
    measure_border_margin,
)
from .transcriber import Transcriber

type Config = Mapping[str, Any]

_DEFAULT_COSTS = ({"type": "IoUCost"}, {"type": "TranscriptionCost"})
_DEFAULT_MOTION_MODEL = {"type": "TemplateMotionModel"}
#: Past frames are kept up to this many pixels, but always for `shortest` seconds.
_MAX_HISTORY_PIXELS = 100_000_000
#: A detection with less than this fraction of its tracklet's characters is a fragment of it.
_MIN_COMPLETENESS = 0.9
#: A detection that is higher than its tracklet by a larger factor is too loose.
_MAX_HEIGHT_GAIN = 1.4
#: Going backward within a shot, a text starts where its similarity drops by this much at once,
#: or that of one character by twice as much.
_ONSET_DROP = 0.25


@SPOTTERS.register_module()
class TrackingSpotter(Tracker):
    """Tracking by detection, with a motion model between the inference passes.

    Args:
        scheduler: Config of a :class:`Scheduler`; by default an ``AdaptiveScheduler``.
        motion_model: Config of a :class:`MotionModel`, or None for polygons that stay in place.
        transcriber: Config of a :class:`Transcriber`.
        costs, max_cost: See :class:`Associator`.
        shortest: Seconds between checks for new strokes, and so the shortest text that is found.
        longest_interval: Seconds between full-frame detections in a changing image.
        second_look: Detect tentative text once more at its own scale, even if it moves.
        max_gap: Seconds for which lost text keeps its track.
        min_score: Tracks with a lower score are dropped. With 0, unrecognized text is kept too.
        birth_score: The text score that an observation needs, unless `min_score` is lower.
        confirmation_score: The text score from which a tracklet is confirmed.
        min_change: The smallest appearance change that may be a change of a character.
        spotter, level, every_frame: See :class:`Tracker`.
    """

    def __init__(
        self,
        spotter: ImageSpotter | Config,
        scheduler: Config | None = None,
        motion_model: Config | None = _DEFAULT_MOTION_MODEL,
        transcriber: Config | None = None,
        costs: Sequence[Config] = _DEFAULT_COSTS,
        max_cost: float = 0.8,
        shortest: float = 0.2,
        longest_interval: float = 2.0,
        second_look: bool = True,
        max_gap: float = 1.0,
        min_score: float = 0.7,
        birth_score: float = 0.5,
        confirmation_score: float = CONFIDENT_SCORE,
        min_change: float = 0.06,
        level: str = "line",
        every_frame: bool = False,
    ) -> None:
        super().__init__(spotter, level, every_frame)
        self.scheduler: Scheduler = SPOTTERS.build(
            {"type": "EveryFrameScheduler"} if self.every_frame else scheduler or {},
            type="AdaptiveScheduler",
            shortest=shortest,
            longest_interval=longest_interval,
            second_look=second_look,
        )
        self.motion_model = MotionModel()
        if motion_model is not None:
            self.motion_model = SPOTTERS.build(motion_model, **_DEFAULT_MOTION_MODEL)
        self.transcriber: Transcriber = SPOTTERS.build(
            transcriber or {}, type="Transcriber", log_prior=self.spotter.compute_log_prior
        )
        self.associator = Associator(costs, max_cost)
        self.track_filter = TrackFilter(min_score)
        self.max_gap, self.min_change = max_gap, min_change
        self.birth_score, self.confirmation_score = birth_score, confirmation_score
        self.reset()

    def reset(self) -> None:
        super().reset()
        self.scheduler.reset()
        self.track_filter.reset()
        self.tracklets: list[Tracklet] = []
        self._history: deque[FramePyramid] = deque()
        self._finished: list[Track] = []
        self._ids = count(1)

    def update(self, frame: Frame) -> list[Track]:
        pyramid = self._push_frame(frame)
        self._predict_tracklets()
        if request := self.scheduler.plan_inference(self.tracklets, pyramid):
            instances = self.spotter.spot_regions(frame.image, request, self.level)
            self._update_tracklets(self._select_legible(instances), request)
        for tracklet in self.tracklets.copy():
            self._record_frame(tracklet, pyramid)
        return self._pop_finished_tracks()

    def finish(self) -> list[Track]:
        for tracklet in self.tracklets.copy():
            self._close_tracklet(tracklet)
        return self._pop_finished_tracks()

    def get_active_tracks(self) -> list[Track]:
        tracks = []
        for tracklet in self.tracklets:
            text = tracklet.transcription
            is_reported = is_legible(text.text, text.score, self.track_filter.min_score)
            if tracklet.motion.is_visible and is_reported:
                span = self._history[-1].timestamp.to_span(tracklet.polygon.copy())
                span.start = text.onset.start
                tracks.append(Track(text.id, text.text, text.score, [span]))
        return tracks

    def get_notes(self) -> list[str]:
        return super().get_notes() or self.track_filter.get_notes()

    def _push_frame(self, frame: Frame) -> FramePyramid:
        """Add a frame to the history, which reaches back to the last full-frame detection."""
        history, scheduler = self._history, self.scheduler
        pyramid = FramePyramid(frame, history[-1] if history else None)
        history.append(pyramid)
        is_full = len(history) * pyramid.size[0] * pyramid.size[1] > _MAX_HISTORY_PIXELS
        max_age = scheduler.shortest + (0 if is_full else scheduler.longest_interval)
        while len(history) > 2 and frame.start - history[1].timestamp.end > max_age:
            history.popleft()
        return pyramid

    def _predict_tracklets(self) -> None:
        if not self.tracklets:
            return
        previous, current = self._history[-2], self._history[-1]
        states = self.motion_model.predict([t.motion for t in self.tracklets], previous, current)
        for tracklet, state in zip(self.tracklets.copy(), states):
            self._set_motion(tracklet, state)
            if state.change > (tracklet.change.magnitude if tracklet.change else self.min_change):
                tracklet.change = AppearanceChange(state.change, current.timestamp)
            if current.starts_shot and not (state.is_visible or state.is_ambiguous):
                self._close_tracklet(tracklet)

    def _set_motion(self, tracklet: Tracklet, motion: MotionState) -> None:
        tracklet.motion, tracklet.state = motion, TrackState.LOST
        if motion.is_visible:
            is_confident = tracklet.transcription.score >= self.confirmation_score
            tracklet.state = TrackState.CONFIRMED if is_confident else TrackState.TENTATIVE

    def _select_legible(self, instances: TextInstances) -> TextInstances:
        legible = []
        for index, result in enumerate(get_recognitions(instances)):
            min_score = self.birth_score
            if instances.scores[index] > 0:  # Without a detection, only the text is evidence.
                min_score = min(min_score, self.track_filter.min_score)
            if is_legible(result.text, result.score, min_score):
                legible.append(index)
            elif result.text:
                self.track_filter.illegible_count += 1
        return instances[legible]

    def _update_tracklets(self, instances: TextInstances, request: InferenceRequest) -> None:
        if self.level == "word":  # Two confirmed words are better than one that merges them.
            words = [one.polygon for one in self.tracklets if one.state == TrackState.CONFIRMED]
            instances = instances[(Overlap(words, instances.polygons).iof_first > 0.5).sum(0) < 2]
        is_located = [tracklet.motion.is_located for tracklet in self.tracklets]
        matches = self.associator.match(_to_instances(self.tracklets), instances, is_located)
        observed = []
        for index, result in enumerate(get_recognitions(instances)):
            tracklet = self.tracklets[matches[index]] if index in matches else None
            observed.append(self._add_observation(tracklet, instances[[index]], result))
        for tracklet in self.tracklets:
            is_missed = tracklet.id in request.polygons and tracklet not in observed
            # Moving text that cannot be recognized is more often blurred or occluded than gone.
            is_replaced = tracklet.motion.is_static and tracklet.change is not None
            if is_missed and (is_replaced or not tracklet.motion.is_located):
                self._set_motion(tracklet, self.motion_model.mark_missed(tracklet.motion))
            if is_missed or tracklet in observed:
                tracklet.query_time, tracklet.change = self._history[-1].timestamp.end, None
                tracklet.query_count += 1
            elif tracklet.state == TrackState.LOST:
                tracklet.change = None
        self._remove_duplicates()

    def _add_observation(
        self, tracklet: Tracklet | None, instance: TextInstances, result: RecognitionResult
    ) -> Tracklet:
        """Add an instance to its tracklet, or to a new one, and return that."""
        pyramid, [polygon] = self._history[-1], instance.polygons
        previous = tracklet.motion if tracklet else None
        motion = self.motion_model.initialize(pyramid, polygon, previous)
        is_resumed = tracklet is None or not tracklet.motion.is_visible
        if tracklet is None:
            self.tracklets.append(tracklet := Tracklet(next(self._ids), motion))
        change = tracklet.change or AppearanceChange(0.0, pyramid.timestamp)
        if is_resumed:
            spans = self._track_backward(motion, tracklet.spans[-1].last if tracklet.spans else -1)
            onset = self._history[-1 - len(spans)].timestamp
            change = AppearanceChange(1.0, onset)
            append_spans(tracklet.spans, spans)
        observation = Observation(
            next(self._ids),
            result,
            polygon,
            pyramid.timestamp,
            change.timestamp,
            float(instance.scores[0]),
            change.magnitude,
            is_truncated=measure_border_margin(polygon, pyramid.size) < BORDER_MARGIN,
            quality=motion.quality,
        )
        transcriptions = self.transcriber.add_observation(tracklet.transcriptions, observation)
        tracklet.transcriptions = transcriptions
        if transcriptions[-1].id == observation.id:
            tracklet.query_count = 0
        tracklet.embedding = None if instance.embeddings is None else instance.embeddings[0]
        is_accepted = is_resumed or _improves_polygon(observation, tracklet)
        self._set_motion(tracklet, motion if is_accepted else tracklet.motion)
        return tracklet

    def _track_backward(self, motion: MotionState, last_known_frame: int) -> list[Span]:
        """Return a span for each of the preceding frames that show a newly detected text."""
        spans = []
        for later, earlier in pairwise(reversed(self._history)):
            if earlier.timestamp.frame <= last_known_frame:
                break
            similarity = motion.similarity
            [motion] = self.motion_model.predict([motion], later, earlier)
            # A similar text, or a textured background alone, can resemble the template.
            drop = max(similarity - motion.similarity, motion.change / 2)
            if not motion.is_visible or (drop > _ONSET_DROP and not later.starts_shot):
                break
            spans.append(earlier.timestamp.to_span(motion.polygon))
        return spans[::-1]

    def _remove_duplicates(self) -> None:
        """Of visible tracklets in one position, end all but the one with the most evidence."""
        visible = [tracklet for tracklet in self.tracklets if tracklet.motion.is_visible]
        visible.sort(key=_compute_evidence, reverse=True)
        for better, worse in np.argwhere(np.triu(find_duplicates(_to_instances(visible)), 1)):
            winner, loser = visible[better], visible[worse]
            if winner in self.tracklets and loser in self.tracklets:
                onset = winner.transcription.onset
                loser.spans = split_spans(loser.spans, onset)[0]
                self._close_tracklet(loser)

    def _record_frame(self, tracklet: Tracklet, pyramid: FramePyramid) -> None:
        """Store the current polygon, and report the texts that no observation can change now."""
        deadline = pyramid.timestamp.end - self.max_gap
        if tracklet.motion.is_visible:
            append_spans(tracklet.spans, [pyramid.timestamp.to_span(tracklet.polygon)])
        elif pyramid.starts_shot or tracklet.last_visible_time < deadline:
            self._close_tracklet(tracklet)
        while len(tracklet.transcriptions) > 1 and tracklet.transcriptions[1].onset.end < deadline:
            self._pop_transcription(tracklet)

    def _close_tracklet(self, tracklet: Tracklet) -> None:
        self.tracklets.remove(tracklet)
        last_frame = tracklet.spans[-1].last if tracklet.spans else -1
        observations = [o for o in tracklet.observations if o.timestamp.frame <= last_frame]
        tracklet.transcriptions = []
        if observations:
            end = tracklet.spans[-1].end
            tracklet.transcriptions = self.transcriber.transcribe(observations, end)
        while tracklet.transcriptions:
            self._pop_transcription(tracklet)

    def _pop_transcription(self, tracklet: Tracklet) -> None:
        transcription, spans = tracklet.transcriptions.pop(0), tracklet.spans
        if tracklet.transcriptions:
            spans, tracklet.spans = split_spans(spans, tracklet.transcriptions[0].onset)
        if spans:
            self._finished.append(build_track(transcription, spans))

    def _pop_finished_tracks(self) -> list[Track]:
        finished, self._finished = self._finished, []
        return self.track_filter.filter_tracks(finished)


def _improves_polygon(observation: Observation, tracklet: Tracklet) -> bool:
    """Whether a visible tracklet's latest observation should replace its polygon and template."""
    text, result = tracklet.transcription, observation.recognition
    if observation.id == text.id or observation.is_truncated:
        return True
    # A fragment would lose the rest of the text, and a loose polygon takes in the background.
    evidence = estimate_correct_characters(result.text, result.score)
    is_complete = evidence >= _MIN_COMPLETENESS * estimate_correct_characters(text.text, text.score)
    is_loose = get_thickness(observation.polygon) > _MAX_HEIGHT_GAIN * get_thickness(
        tracklet.polygon
    )
    return is_complete and not (is_loose and tracklet.motion.is_located and len(result.text) > 2)


def _compute_evidence(tracklet: Tracklet) -> float:
    text = tracklet.transcription
    return estimate_correct_characters(text.text, text.score**2) * (1 + tracklet.motion.similarity)


def _to_instances(tracklets: Sequence[Tracklet]) -> TextInstances:
    embeddings = [one.embedding for one in tracklets if one.embedding is not None]
    scores = np.array([one.transcription.score for one in tracklets])
    return TextInstances(
        polygons=[one.polygon for one in tracklets],
        scores=scores,
        texts=[one.transcription.text for one in tracklets],
        text_scores=scores,
        embeddings=np.array(embeddings) if embeddings else None,
    )
