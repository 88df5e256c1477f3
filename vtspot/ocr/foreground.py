"""Refiners that use a line's foreground mask, for what the networks miss at ends and in gaps."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import expand_polygon, get_text_size
from vtspot.io.text import normalize_text
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .crops import crop_polygon, slice_polygon
from .ctc import SPACE
from .recognition import RecognitionResult, decode_posteriors, get_recognitions
from .refiners import Refiner

if TYPE_CHECKING:
    from .two_stage import TwoStageSpotter

_ROWS = 32
#: This percentile of a crop's grey levels stands for the darkest part of the text.
_PERCENTILE = 3
#: Many dictionaries lack the inverted exclamation mark, which is then recognized as i or ¿.
_INVERTED_MARK = re.compile(r"(?<!\w)[i¿](?!P[ahio])(?=[A-ZÁÉÍÓÚ][^!?]*!)")
_DIALOGUE_DASH = re.compile(r"[-–—][^\s\d.-]")


def find_foreground_runs(strip: np.ndarray, margin: int = 0) -> np.ndarray:
    """Return the start and stop (N, 2) of each run of columns that has strokes in the text's tone.

    Args:
        strip: A BGR crop of a line.
        margin: The columns at each end that lie outside the known text.
    """
    grey = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY)
    text = grey[:, margin : grey.shape[1] - margin]
    background = np.median(text[[0, -1]])
    darkest, lightest = np.percentile(text, [_PERCENTILE, 100 - _PERCENTILE])
    if background - darkest > lightest - background:
        grey, background, lightest = 255 - grey, 255 - background, 255 - darkest
    contrast = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((len(strip) // 4,) * 2, np.uint8))
    tolerance = (lightest - background) / 2
    is_foreground = ((grey > lightest - tolerance) & (contrast > tolerance / 2)).any(axis=0)
    return np.flatnonzero(np.diff(is_foreground, prepend=False, append=False)).reshape(-1, 2)


@SPOTTERS.register_module()
@dataclass
class LineEndRefiner(Refiner):
    """Restores the marks and characters that the networks drop at the ends of a line.

    Args:
        min_score: Text with a lower score is left as it is.
        max_extension: A polygon is extended over strokes in its text's tone, by fewer than so
            many heights. The extension is kept if more characters are then recognized.
        max_gap: The widest gap in those strokes, in heights.
        mark_odds: The factor on the odds of marks where strokes at an end gave no character.
    """

    levels = ("line",)

    min_score: float = 0.75
    max_extension: float = 2.0
    max_gap: float = 0.6
    mark_odds: float = 50.0

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        polygons, results = list(instances.polygons), list(get_recognitions(instances))
        for index, (polygon, result) in enumerate(zip(instances.polygons, results.copy())):
            length, height = get_text_size(polygon)
            if result.score < self.min_score or length < 2 * height:
                continue
            extended = self._extend_polygon(image, polygon)
            others = polygons[:index] + polygons[index + 1 :]
            if extended is not None and not _enters_polygons(polygon, extended, others):
                [other] = spotter.polygon_recognizer(image, [extended])
                is_longer = len(other.text) > len(result.text) and other.score > self.min_score
                if is_longer and normalize_text(result.text) in normalize_text(other.text):
                    polygons[index], result = extended, other
            result = self._restore_marks(spotter, image, polygons[index], result)
            if (text := _restore_inverted_marks(result.text)) != result.text:
                result = replace(result, text=text, posterior=None)
            results[index] = result
        return replace(instances, polygons=polygons).with_recognitions(results)

    def _extend_polygon(self, image: np.ndarray, polygon: np.ndarray) -> np.ndarray | None:
        surroundings = expand_polygon(polygon, 0, self.max_extension)
        strip, margin = crop_polygon(image, surroundings, _ROWS), round(self.max_extension * _ROWS)
        runs, width, max_gap = (
            find_foreground_runs(strip, margin),
            strip.shape[1],
            self.max_gap * _ROWS,
        )
        before = _measure_run_extent(margin - runs[::-1, ::-1], margin, max_gap)
        after = _measure_run_extent(runs - (width - margin), margin, max_gap)
        if not before and not after:
            return None
        return slice_polygon(surroundings, (margin - before) / width, 1 - (margin - after) / width)

    def _restore_marks(
        self,
        spotter: TwoStageSpotter,
        image: np.ndarray,
        polygon: np.ndarray,
        result: RecognitionResult,
    ) -> RecognitionResult:
        """Decode again with more weight on marks, where a run at an end has no character."""
        if result.posterior is None:
            return result
        crop = spotter.crop_polygon(image, polygon)
        step_count = len(result.posterior.probabilities)
        runs = find_foreground_runs(crop) / crop.shape[1] * step_count
        first, last = np.multiply(result.positions, step_count)[[0, -1]]
        characters = result.posterior.characters
        class_odds = [self.mark_odds if c > " " and not c.isalnum() else 1 for c in characters]
        if "!" in result.text:
            is_inverted = [character in ("i", "¿") for character in characters]
            class_odds = np.where(is_inverted, self.mark_odds**2, class_odds).tolist()
        odds = np.ones_like(result.posterior.probabilities)
        for start, stop in runs[(runs[:, 1] < first - 1) | (runs[:, 0] > last + 1)]:
            odds[int(start) : int(stop) + 2] = class_odds
        return _decode_again(spotter, result, odds)


def _measure_run_extent(runs: np.ndarray, margin: int, max_gap: float) -> float:
    """Return how far past column 0 the strokes go, or 0 if they do not end within `margin`."""
    end = 0
    for start, stop in runs.tolist():
        end = max(end, stop) if start - end < max_gap else end
    padding = max_gap / 4
    return end + padding if padding < end < margin - max_gap else 0


def _enters_polygons(polygon: np.ndarray, extended: np.ndarray, others: list[np.ndarray]) -> bool:
    """Whether most of an extension's area lies in other detections."""
    overlap = Overlap([polygon, extended], others)
    return np.diff(overlap.intersection.sum(axis=1)) > np.diff(overlap.first_areas[:, 0]) / 2


@SPOTTERS.register_module()
@dataclass
class PhraseSpaceRefiner(Refiner):
    """Restores the spaces that recognizers drop between CJK phrases, and after a dialogue dash.

    Args:
        neutral_gap: The gap between two characters' strokes, as a fraction of the character
            pitch, that says nothing about a space.
        gap_weight: The log odds of a space that a gap of one more pitch adds.
    """

    neutral_gap: float = 0.15
    gap_weight: float = 35.0

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        pairs = zip(instances.polygons, get_recognitions(instances))
        return instances.with_recognitions([self._refine(spotter, image, *pair) for pair in pairs])

    def _refine(
        self,
        spotter: TwoStageSpotter,
        image: np.ndarray,
        polygon: np.ndarray,
        result: RecognitionResult,
    ) -> RecognitionResult:
        characters = [pair for pair in zip(result.text, result.positions) if pair[0] != " "]
        is_unspaced = np.array([_is_unspaced(character) for character, _ in characters], bool)
        is_candidate = is_unspaced[:-1] & is_unspaced[1:]
        is_candidate[:1] |= bool(_DIALOGUE_DASH.match(result.text))
        pairs = np.flatnonzero(is_candidate)
        if result.posterior is None or not len(pairs):
            return result
        crop = spotter.crop_polygon(image, polygon)
        runs = find_foreground_runs(crop) / crop.shape[1]
        gaps = np.column_stack([runs[:-1, 1], runs[1:, 0]])
        positions = np.array([position for _, position in characters])
        pitch = np.median(np.diff(positions))
        odds = np.ones_like(result.posterior.probabilities)
        for start, stop in zip(positions[pairs], positions[pairs + 1]):
            inside = gaps[(gaps.mean(axis=1) > start) & (gaps.mean(axis=1) < stop)]
            gap = min(np.diff(inside).max(initial=0) / pitch, 1)
            steps = slice(int(start * len(odds)), int(stop * len(odds)))
            odds[steps, SPACE] = np.exp(self.gap_weight * (gap - self.neutral_gap))
        return _decode_again(spotter, result, odds)


def _is_unspaced(character: str) -> bool:
    """Whether a recognizer has learnt no spaces around it: a wide character, or a symbol."""
    if "SMALL" in unicodedata.name(character, ""):
        return False  # A small kana has wide side bearings, and starts no phrase.
    is_wide = character.isalpha() and unicodedata.east_asian_width(character) == "W"
    return is_wide or unicodedata.category(character) == "So"


def _decode_again(
    spotter: TwoStageSpotter, result: RecognitionResult, odds: np.ndarray
) -> RecognitionResult:
    if result.posterior is None or (odds == 1).all():
        return result
    return decode_posteriors(
        [result.posterior.scale_odds(odds)],
        lambda text: spotter.compute_log_prior(_restore_inverted_marks(text)),
    )


def _restore_inverted_marks(text: str) -> str:
    return _INVERTED_MARK.sub("¡", text)
