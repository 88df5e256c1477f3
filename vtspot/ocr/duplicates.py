"""Non-maximum suppression of instances that show the same text."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import get_text_size, get_thicknesses
from vtspot.structures import TextInstances

from .recognition import CONFIDENT_SCORE, get_recognitions
from .regions import MAX_HEIGHT_RATIO

#: Duplicates of similar height overlap by this fraction of the smaller one. Half as much suffices,
#: at any height, where one text contains the other to a partial ratio of `_MIN_TEXT_RATIO`.
_MIN_IOF, _MIN_TEXT_RATIO = 0.6, 85


def compare_heights(polygons: Sequence[np.ndarray]) -> np.ndarray:
    """Return which pairs (N, N) of polygons have text of similar height."""
    heights = get_thicknesses(polygons)
    return np.maximum.outer(heights, heights) < MAX_HEIGHT_RATIO * np.minimum.outer(
        heights, heights
    )


def find_duplicates(instances: TextInstances) -> np.ndarray:
    """Return which pairs (N, N) show one text. Small text in front of other text does not."""
    iof = Overlap(instances.polygons, instances.polygons).iof_first
    iof = np.maximum(iof, iof.T)
    is_duplicate = (iof > _MIN_IOF) & compare_heights(instances.polygons)
    if instances.texts is not None:
        results = get_recognitions(instances)
        for i, j in np.argwhere(np.triu(iof > _MIN_IOF / 2, 1)):
            short, long = sorted((results[i], results[j]), key=lambda one: len(one.text))
            ratio = partial_ratio(short.text, long.text)
            is_caption = len(short.text) > 1 and short.score > CONFIDENT_SCORE
            is_stroke = len(short.text) <= 2 and not is_caption and iof[i, j] > _MIN_IOF
            is_same = is_duplicate[i, j] or is_stroke or ratio > _MIN_TEXT_RATIO
            # Two confident texts with little in common are a caption and the text behind it.
            is_distinct = (
                is_caption and long.score > CONFIDENT_SCORE and 2 * ratio < _MIN_TEXT_RATIO
            )
            is_duplicate[i, j] = is_duplicate[j, i] = is_same and not is_distinct
    return is_duplicate


def estimate_correct_characters(text: str, score: float) -> float:
    """Return the evidence in a recognition. The score is squared, as recognizers overrate it."""
    return len(text) * score**2


def find_kept_mask(instances: TextInstances) -> np.ndarray:
    """Return the mask of the best among duplicates: by their texts, or else by their lengths."""
    lengths = [max(get_text_size(polygon)) for polygon in instances.polygons]
    priorities: list[tuple[float, ...]] = [
        (length * score**2,) for length, score in zip(lengths, instances.scores)
    ]
    if instances.texts is not None:
        # A tie goes to the higher detection score. Of two single characters, though, the smaller
        # is likely a stroke of the larger.
        results = get_recognitions(instances)
        best_scores = {one.text: one.score for one in sorted(results, key=lambda one: one.score)}
        for index, result in enumerate(results):
            evidence = round(estimate_correct_characters(result.text, best_scores[result.text]))
            size = lengths[index] if len(result.text) == 1 else 0
            priorities[index] = evidence, size, instances.scores[index]
    is_duplicate, is_kept = find_duplicates(instances), np.zeros(len(instances), bool)
    for index in sorted(range(len(instances)), key=priorities.__getitem__, reverse=True):
        is_kept[index] = not is_duplicate[index, is_kept].any()
    return is_kept


def suppress_duplicates(instances: TextInstances) -> TextInstances:
    return instances[find_kept_mask(instances)] if len(instances) > 1 else instances
