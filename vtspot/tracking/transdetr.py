"""From TransDETR's queries to tracks, for the torch model and the exported one alike."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Protocol

import numpy as np

from vtspot.geometry.roi_pooling import build_pooling_matrix
from vtspot.geometry.rotated import boxes_to_polygons
from vtspot.ocr import ImageSpotter
from vtspot.ocr.alphabet import Alphabet
from vtspot.ocr.end_to_end import CropRecognition, resize_image
from vtspot.ocr.exports import open_export
from vtspot.ocr.recognition import get_recognitions
from vtspot.registry import SPOTTERS
from vtspot.runtime.graph import Graph
from vtspot.structures import Frame, Span, TextInstances, Track

from .spotter import SPAN_TOLERANCE, VideoSpotter
from .track_filter import TrackFilter
from .transcriber import Transcriber

NO_ID = -1
# A track's text is voted from this many of its recognition results, the most confident ones.
MAX_VOTES = 64


def assign_track_ids(
    scores: np.ndarray, ids: np.ndarray, next_id: int, birth: float, death: float
) -> np.ndarray:
    """Return each query's track id after a frame, or `NO_ID`.

    Args:
        scores: (N,) of the empty queries, and then of the text queries.
        ids: (T,) of the text queries.
        next_id: The first one that was never given.
        birth, death: An empty query starts a track from the one score up, and a text query
            ends its track below the other.
    """
    empty_count = len(scores) - len(ids)
    born = scores[:empty_count] >= birth
    newborn = np.where(born, next_id + born.cumsum() - 1, NO_ID)
    return np.concatenate([newborn, np.where(scores[empty_count:] >= death, ids, NO_ID)])


class QueryNetwork(Protocol):
    """TransDETR's network, in torch or exported."""

    def decode_frame(
        self, pixels: np.ndarray, state: Any
    ) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        """Take a BGR frame, and the rows of the last state that propagate, or None.

        Return the scores (N,) and the rotated boxes (N, 5) of all queries, their state, which
        can be indexed by row, and the features that :meth:`recognize_boxes` takes.
        """

    def recognize_boxes(
        self, features: Any, size: tuple[int, int], boxes: np.ndarray
    ) -> np.ndarray:
        """Return the probabilities (n, steps, classes) of boxes in a frame of this size."""


@dataclass(eq=False)
class QueryTracker(VideoSpotter):
    """Tracks text by propagating its query from frame to frame, with no matching and no NMS.

    Attributes:
        network: One step of the model.
        characters: The alphabet.
        merge_repeats: The recognizer was trained with CTC.
        short_side, max_size, size_multiple: The size that frames are given to the network at.
        birth_threshold, death_threshold: See :func:`assign_track_ids`.
        min_size: A box smaller than a square of this fraction of the short side is tracked,
            but not reported.
        min_text_score: Tracks that are recognized with less confidence are dropped.
        crop_recognizer: The config of a recognizer whose texts replace the network's.
    """

    network: QueryNetwork
    characters: str
    merge_repeats: bool
    short_side: int
    max_size: int
    birth_threshold: float = 0.5
    death_threshold: float = 0.5
    min_size: float = 0.0
    min_text_score: float = 0.0
    size_multiple: int = 1
    crop_recognizer: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        self._recognize_crops = CropRecognition(self.crop_recognizer)
        self.reset()

    def reset(self) -> None:
        self._state: Any = None
        self._ids, self._next_id = np.zeros(0, int), 0
        self._open_tracks: dict[int, tuple[Track, list]] = {}
        self._visible_ids: list[int] = []
        self._filter = TrackFilter(self.min_text_score)

    def spot_image(self, image: np.ndarray) -> tuple[np.ndarray, TextInstances]:
        """Take the next BGR frame, and return the track ids and the instances of its text."""
        pixels = resize_image(image, self.short_side, self.max_size, self.size_multiple)
        size = pixels.shape[0], pixels.shape[1]
        ids, instances = self.spot_input(pixels, size, image.shape[:2])
        return ids, self._recognize_crops(image, instances)

    def spot_input(
        self, pixels: Any, size: tuple[int, int], original_size: Sequence[int]
    ) -> tuple[np.ndarray, TextInstances]:
        """Like :meth:`spot_image`, for the network's input: a frame that was resized to `size`."""
        scores, boxes, state, features = self.network.decode_frame(pixels, self._state)
        thresholds = self.birth_threshold, self.death_threshold
        ids = assign_track_ids(scores, self._ids, self._next_id, *thresholds)
        active = np.flatnonzero(ids != NO_ID)
        self._state, self._ids = state[active] if len(active) else None, ids[active]
        self._next_id = max(self._next_id, int(ids.max()) + 1)

        reported = active[boxes[active, 2] * boxes[active, 3] > (self.min_size * min(size)) ** 2]
        alphabet, words = Alphabet(self.characters), []
        if len(reported):
            probabilities = self.network.recognize_boxes(features, size, boxes[reported])
            words = [alphabet.decode(word, self.merge_repeats) for word in probabilities]
        scale = np.divide(original_size[::-1], size[::-1], dtype=np.float32)
        return ids[reported], TextInstances(
            polygons=list(boxes_to_polygons(boxes[reported]) * scale),
            scores=scores[reported],
            texts=[word.text for word in words],
            text_scores=np.array([word.score for word in words], np.float32),
        )

    def update(self, frame: Frame) -> list[Track]:
        ids, instances = self.spot_image(frame.image)
        self._visible_ids = ids.tolist()
        rows = zip(self._visible_ids, instances.polygons, get_recognitions(instances))
        for track_id, polygon, result in rows:
            track, votes = self._open_tracks.setdefault(track_id, (Track(track_id + 1), []))
            span = Span(frame.index, frame.index, polygon, frame.start, frame.end)
            track.extend(span, SPAN_TOLERANCE)
            push = heapq.heappush if len(votes) < MAX_VOTES else heapq.heappushpop
            push(votes, (result.score, frame.index, result))
        return self._close_tracks(self._open_tracks.keys() - set(self._ids))

    def get_active_tracks(self) -> list[Track]:
        snapshots = []
        for track, votes in map(self._open_tracks.__getitem__, self._visible_ids):
            best, last = max(votes)[2], track.spans[-1]
            span = replace(last, first=last.last, start=track.start)
            snapshots.append(Track(track.id, best.text, best.score, [span]))
        return snapshots

    def finish(self) -> list[Track]:
        self._visible_ids = []
        return self._close_tracks(self._open_tracks)

    def get_notes(self) -> list[str]:
        return self._filter.get_notes()

    def _close_tracks(self, track_ids: Iterable[int]) -> list[Track]:
        tracks = []
        for track, votes in map(self._open_tracks.pop, sorted(track_ids)):
            voted = Transcriber().vote_text([result for *_, result in votes])
            best_frame = max(votes)[1]
            tracks.append(replace(track, text=voted.text, score=voted.score, best_frame=best_frame))
        return self._filter.filter_tracks(tracks)


@dataclass(eq=False)
class EmptyQuerySpotter(ImageSpotter):
    """Spots each image with a tracker's empty queries alone."""

    tracker: QueryTracker

    def detect(self, image: np.ndarray) -> TextInstances:
        self.tracker.reset()
        return self.tracker.spot_image(image)[1]


@dataclass
class _ExportedNetwork:
    step: Graph
    recognizer: Graph
    state_width: int
    bins: tuple[int, int]

    def decode_frame(
        self, pixels: np.ndarray, state: Any
    ) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        if state is None:
            state = np.zeros((0, self.state_width), np.float32)
        scores, boxes, state, fused_map = self.step(pixels, state)
        return scores, boxes, state, fused_map

    def recognize_boxes(
        self, features: Any, size: tuple[int, int], boxes: np.ndarray
    ) -> np.ndarray:
        height, width, channels = features.shape
        matrix = build_pooling_matrix(boxes, self.bins, size, (height, width))
        pooled = matrix @ features.reshape(-1, channels)
        return self.recognizer(pooled.reshape(-1, *self.bins, channels))[0]


@SPOTTERS.register_module()
class ExportedTransDETR(QueryTracker):
    """TransDETR from the directory that tools/export.py wrote. `overrides` replace its settings."""

    def __init__(self, weights: str | PathLike | None = None, **overrides: Any) -> None:
        settings, [step, recognizer] = open_export(weights, "TransDETR", "step", "recognizer")
        network = _ExportedNetwork(
            step, recognizer, settings.pop("state_width"), settings.pop("bins")
        )
        super().__init__(network, **{**settings, **overrides})
