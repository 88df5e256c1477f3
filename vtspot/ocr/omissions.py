"""Detecting characters that the recognizer skipped, as it does those that its dictionary lacks."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import cv2
import numpy as np

from vtspot.geometry.polygons import get_text_size
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .recognition import RecognitionResult, get_recognitions
from .refiners import Refiner
from .spotter import UNREADABLE

if TYPE_CHECKING:
    from .two_stage import TwoStageSpotter

#: A line's crop, and the text that was recognized in it.
type Sample = tuple[np.ndarray, str]

#: Typical advance widths in em. Other capitals have 0.7, and other characters 0.6.
_ADVANCES = dict.fromkeys(" iíìîïjlftrI.,:;'!|()[]-", 0.35) | dict.fromkeys("mwMW@%…—", 1.0)
#: From Arabic to Thai: characters combine into glyphs, so their positions are only approximate.
_SHAPED = re.compile("[\u0600-\u0eff]")
#: The font size as a fraction of a crop's height.
_FONT_SIZE_RATIO = 0.75
#: A character's position is uncertain by this many em, and a narrower stroke is no character.
_POSITION_TOLERANCE = 0.15
#: Columns with this fraction of the upper quartile of the gradient magnitude hold strokes.
_STROKE_THRESHOLD = 0.6


@dataclass(frozen=True)
class Omission:
    """The strokes that no character accounts for: their width in em, and their fraction of all."""

    width: float
    fraction: float


def measure_omission(crop: np.ndarray, result: RecognitionResult) -> Omission:
    """Compare the columns of a BGR crop that hold strokes with those that `result` covers."""
    height, width = crop.shape[:2]
    band = cv2.cvtColor(crop[height // 4 : height - height // 4], cv2.COLOR_BGR2GRAY)
    gradient = np.abs(np.stack(cv2.spatialGradient(band))).mean(axis=(0, 1))  # (W,)
    centers = np.array(result.positions) * width
    advances = np.array([_estimate_advance(character) for character in result.text])
    font_size = _FONT_SIZE_RATIO * height
    if len(centers) > 3:
        sizes = 2 * np.diff(centers) / (advances[1:] + advances[:-1])
        font_size = float(np.clip(np.median(sizes), 1, height))
    kernel = np.ones((1, max(1, round(_POSITION_TOLERANCE * font_size))), np.uint8)

    gradient = cv2.blur(gradient[None], (2 * kernel.size, 1))[0]
    has_strokes = gradient > _STROKE_THRESHOLD * np.percentile(gradient, 75)
    has_strokes[: height // 3] = has_strokes[width - height // 3 :] = False  # The crop's padding.
    # A space between Chinese phrases is as wide as a character, and shows the background's edges.
    is_wide = any(east_asian_width(character) == "W" for character in result.text)
    if is_wide:
        advances = np.maximum(advances, [character == " " for character in result.text])
    invisible = UNREADABLE if is_wide else UNREADABLE + " "
    is_visible = np.array([character not in invisible for character in result.text], bool)
    radii = (advances[is_visible, None] / 2 + _POSITION_TOLERANCE) * font_size
    radii[np.array([bool(_SHAPED.match(c)) for c in result.text], bool)[is_visible]] = height
    is_covered = (abs(np.arange(width) - centers[is_visible, None]) <= radii).any(axis=0)
    omitted = (has_strokes & ~is_covered).astype(np.uint8)[None]
    count = int(cv2.morphologyEx(omitted, cv2.MORPH_OPEN, kernel).sum())
    return Omission(count / font_size, count / max(has_strokes.sum(), 1))


@SPOTTERS.register_module()
@dataclass
class OmissionRefiner(Refiner):
    """Lowers the score of text with skipped characters, and keeps samples of such lines.

    Args:
        min_width: The width in em from which unexplained strokes count as a skipped character.
        max_score: The highest score of such text. If most of it is skipped, the score is the
            fraction that is not.
        min_line_size: The aspect ratio and the height in pixels from which a line is evidence about
            the script. Smaller text is illegible for other reasons.
        min_detection_score: The detection score from which a line is evidence.
        min_line_fraction: A video is in an unsupported script if this fraction of its lines have
            skipped characters.
        max_sample_count: How many of them are kept.
    """

    min_width: float = 0.35
    max_score: float = 0.8
    min_line_size: tuple[float, float] = (4, 14)
    min_detection_score: float = 0.8
    min_line_fraction: float = 0.35
    max_sample_count: int = 8

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._line_count = self._incomplete_count = 0
        self._samples: list[Sample] = []

    def get_samples(self) -> list[Sample]:
        """Return crops and texts of incomplete lines, if the video's script seems unsupported."""
        is_frequent = self._incomplete_count >= self.min_line_fraction * self._line_count
        return self._samples if is_frequent else []

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        results = list(get_recognitions(instances))
        for index, (polygon, result) in enumerate(zip(instances.polygons, results.copy())):
            length, height = get_text_size(polygon)
            if len(result.positions) != len(result.text) or length < 2 * height:
                continue
            crop = spotter.crop_polygon(image, polygon)
            omission = measure_omission(crop, result)
            is_incomplete = omission.width >= self.min_width
            if is_incomplete:
                limit = self.max_score if omission.fraction < 0.5 else 1 - omission.fraction
                results[index] = replace(result, score=min(result.score, limit))
            is_large = length >= self.min_line_size[0] * height and height >= self.min_line_size[1]
            if is_large and instances.scores[index] >= self.min_detection_score:
                self._line_count += 1
                if is_incomplete:
                    self._incomplete_count += 1
                    self._samples = [*self._samples, (crop, result.text)][-self.max_sample_count :]
        return instances.with_recognitions(results)


def _estimate_advance(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 1.0
    return _ADVANCES.get(character, 0.7 if character.isupper() else 0.6)
