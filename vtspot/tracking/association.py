"""Matching tracks to detections, by the Hungarian algorithm over weighted costs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from vtspot.errors import UsageError
from vtspot.geometry.overlap import Overlap
from vtspot.io.text import normalize_text
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances


class Cost(ABC):
    """Maps N tracks and M detections to the cost of each pair (N, M), from 0 to 1."""

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = weight

    @abstractmethod
    def __call__(self, tracks: TextInstances, detections: TextInstances) -> np.ndarray: ...


@SPOTTERS.register_module()
class IoUCost(Cost):
    """One minus the IoU of the polygons."""

    def __call__(self, tracks: TextInstances, detections: TextInstances) -> np.ndarray:
        return 1 - Overlap(tracks.polygons, detections.polygons).iou


@SPOTTERS.register_module()
class TranscriptionCost(Cost):
    """The edit distance of the texts, over the length of the longer one."""

    def __call__(self, tracks: TextInstances, detections: TextInstances) -> np.ndarray:
        texts = [
            [normalize_text(text) for text in side.texts or []] for side in (tracks, detections)
        ]
        return process.cdist(*texts, scorer=Levenshtein.normalized_distance)


@SPOTTERS.register_module()
class EmbeddingCost(Cost):
    """The cosine distance of the embeddings, for a spotter that has them."""

    def __call__(self, tracks: TextInstances, detections: TextInstances) -> np.ndarray:
        if tracks.embeddings is None or detections.embeddings is None:
            raise UsageError("EmbeddingCost needs an image spotter that gives embeddings")
        old, new = (
            vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(np.finfo("f").tiny)
            for vectors in (tracks.embeddings, detections.embeddings)
        )
        return np.clip(1 - old @ new.T, 0, 1)


class Associator:
    """Finds the one-to-one pairs of minimum cost. Only neighbours can be paired.

    Args:
        costs: Configs of the costs, whose weighted mean is minimized.
        max_cost: No pair is made at this cost or more.
    """

    def __init__(self, costs: Sequence[Mapping[str, Any]], max_cost: float) -> None:
        if not costs:
            raise UsageError("tracking.costs is empty; name a cost such as IoUCost")
        self.costs: list[Cost] = [SPOTTERS.build(cost) for cost in costs]
        self.max_cost = max_cost

    def match(
        self, tracks: TextInstances, detections: TextInstances, is_located: Sequence[bool] = ()
    ) -> dict[int, int]:
        """Return the index of the track of each matched detection, by the detection's index.

        Args:
            is_located: Which tracks' polygons have been verified in this frame. Those match only
                a detection that they mostly contain, or that mostly contains them.
        """
        if not len(tracks) or not len(detections):
            return {}
        weights = [cost.weight for cost in self.costs]
        total = np.average([cost(tracks, detections) for cost in self.costs], 0, weights)  # (N, M)
        gates = [2 * polygon - polygon.mean(axis=0) for polygon in tracks.polygons]
        is_neighbour = Overlap(gates, detections.polygons).intersection > 0
        if any(is_located):
            overlap = Overlap(tracks.polygons, detections.polygons)
            is_contained = np.maximum(overlap.iof_first, overlap.iof_second) > 0.5
            is_neighbour = np.where(np.array(is_located)[:, None], is_contained, is_neighbour)
        gains = np.where(is_neighbour, self.max_cost - total, 0).clip(min=0)
        rows, columns = _choose_greedily(gains)
        if len(set(columns)) < len(columns):
            columns, rows = _choose_greedily(gains.T)
        if len(set(rows)) < len(rows):
            # Only where both sides conflict: SciPy takes longer to import than a clip to spot.
            from scipy.optimize import linear_sum_assignment

            rows, columns = linear_sum_assignment(gains, maximize=True)
        return {int(j): int(i) for i, j in zip(rows, columns) if gains[i, j] > 0}


def _choose_greedily(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that have any gain, and the best column of each."""
    rows = np.flatnonzero(gains.any(axis=1))
    return rows, gains[rows].argmax(axis=1)
