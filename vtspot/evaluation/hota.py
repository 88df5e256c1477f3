"""HOTA (Luiten et al., IJCV 2021), with TrackEval's matching and pooling.

TrackEval holds 20 dense matrices over all pairs of ids, which is gigabytes for dense text. Here
only the pairs that overlap in some frame are stored.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment

#: The localization thresholds over which every score is averaged.
ALPHAS = np.arange(1, 20) / 20

_ZEROS = (0.0,) * len(ALPHAS)

type IdPair = tuple[int, int]


class FrameSimilarity(NamedTuple):
    """One frame's track ids, and their similarity (len(gt_ids), len(pred_ids)) from 0 to 1."""

    gt_ids: Sequence[int]
    pred_ids: Sequence[int]
    similarity: np.ndarray


@dataclass(frozen=True)
class HotaCounts:
    """Sums over the true positives at each of `ALPHAS`. They add up over videos.

    Attributes:
        true_positives: Their number.
        association: The sum of their association scores.
        localization: The sum of their similarities.
    """

    true_positives: tuple[float, ...] = _ZEROS
    association: tuple[float, ...] = _ZEROS
    localization: tuple[float, ...] = _ZEROS

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(tuple, np.add(astuple(self), astuple(other)).tolist()))

    def compute_scores(self, gt_count: int, pred_count: int) -> dict[str, float]:
        """Return HOTA and its components, given the numbers of boxes on each side."""
        true_positives, association, localization = np.array(astuple(self))  # Each (alphas,).
        det_a = true_positives / np.maximum(gt_count + pred_count - true_positives, 1)
        ass_a = association / np.maximum(true_positives, 1)
        loc_a = np.where(true_positives > 0, localization / np.maximum(true_positives, 1), 1)
        scores = {"hota": np.sqrt(det_a * ass_a), "deta": det_a, "assa": ass_a, "loca": loc_a}
        return {name: float(values.mean()) for name, values in scores.items()}


def count_hota(frames: Sequence[FrameSimilarity]) -> HotaCounts:
    """Match the boxes of one video, and return the sums from which HOTA follows."""
    gt_lengths = Counter(track_id for frame in frames for track_id in frame.gt_ids)
    pred_lengths = Counter(track_id for frame in frames for track_id in frame.pred_ids)

    def compute_jaccard(pair: IdPair, intersection: float | np.ndarray) -> float | np.ndarray:
        return intersection / (gt_lengths[pair[0]] + pred_lengths[pair[1]] - intersection)

    soft_matches = _count_soft_matches(frames)
    matched_similarities: dict[IdPair, list[float]] = defaultdict(list)
    for gt_ids, pred_ids, similarity in frames:
        weights = similarity.copy()
        for row, column in np.argwhere(similarity).tolist():
            pair = gt_ids[row], pred_ids[column]
            weights[row, column] *= compute_jaccard(pair, soft_matches[pair])
        for row, column in zip(*linear_sum_assignment(-weights)):
            if similarity[row, column] > 0:
                matched_similarities[gt_ids[row], pred_ids[column]].append(similarity[row, column])

    true_positives, association, localization = sums = np.zeros((3, len(ALPHAS)))
    for pair, similarities in matched_similarities.items():
        is_match = np.greater_equal.outer(similarities, ALPHAS - 1e-9)  # (frames, alphas)
        match_counts = is_match.sum(axis=0)
        true_positives += match_counts
        association += match_counts * compute_jaccard(pair, match_counts)
        localization += similarities @ is_match
    return HotaCounts(*map(tuple, sums.tolist()))


def _count_soft_matches(frames: Sequence[FrameSimilarity]) -> dict[IdPair, float]:
    """Sum each pair's similarity over frames, normalized by that of its competitors."""
    soft_matches: dict[IdPair, float] = defaultdict(float)
    for gt_ids, pred_ids, similarity in frames:
        totals = similarity.sum(axis=0) + similarity.sum(axis=1, keepdims=True) - similarity
        for row, column in np.argwhere(similarity).tolist():
            fraction = similarity[row, column] / totals[row, column]
            soft_matches[gt_ids[row], pred_ids[column]] += fraction
    return soft_matches
