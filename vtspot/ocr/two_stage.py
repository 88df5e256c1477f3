"""An image spotter made of any detector and any recognizer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from bidi import get_display

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import (
    expand_polygon,
    get_bounds,
    get_enclosing_quad,
    get_text_size,
    get_thickness,
    get_thicknesses,
)
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .crops import crop_polygon, fit_polygon_height
from .duplicates import compare_heights, find_kept_mask, suppress_duplicates
from .lines import group_words, join_words, split_lines
from .polygon_recognizer import PolygonRecognizer
from .recognition import CONFIDENT_SCORE, MIN_LEGIBLE_SCORE, RecognitionResult, get_recognitions
from .refiners import Refiner
from .regions import MAX_HEIGHT_RATIO, Region, merge_regions
from .spotter import ImageSpotter, InferenceRequest

DEFAULT_REFINERS = (
    {"type": "LargeTextRefiner"},
    {"type": "SmallTextRefiner"},
    {"type": "VerticalTextRefiner"},
    {"type": "OrientationRefiner"},
    {"type": "LineEndRefiner"},
    {"type": "CoveredTextRefiner"},
    {"type": "PhraseSpaceRefiner"},
    {"type": "OmissionRefiner"},
)
#: Two detections of one text differ by up to this fraction of its height on each side.
_DETECTION_JITTER = 0.4
#: A line that runs out of its region is followed for so many heights, and then to the border.
_LINE_EXTENSION = 4
#: Two detections with a higher IoU give the same recognition.
_MAX_IOU = 0.85


@SPOTTERS.register_module()
class TwoStageSpotter(ImageSpotter):
    """Detects polygons, and then recognizes the crop of each.

    Args:
        detector: Config of a callable from a BGR image to :class:`TextInstances`. One whose
            ``supports_regions`` is true also takes the regions in which to detect.
        recognizer: See :class:`PolygonRecognizer`.
        slack, lead, rim: Its `shrink_ratio`, `end_padding` and `padding`.
        level: What the detector returns: each ``word`` or each ``line``.
        refiners: Configs of the optional passes on each image; see :class:`Refiner`.
    """

    def __init__(
        self,
        detector: Mapping[str, Any],
        recognizer: Mapping[str, Any],
        level: str = "word",
        slack: float = 0.0,
        lead: float = 0.0,
        rim: float = 0.0,
        refiners: Sequence[Mapping[str, Any]] = DEFAULT_REFINERS,
    ) -> None:
        self.detector = SPOTTERS.build(detector)
        self.polygon_recognizer = PolygonRecognizer(recognizer, slack, lead, rim)
        self.level = level
        self.refiners = [SPOTTERS.build(refiner) for refiner in refiners]
        self.supports_regions: bool = getattr(self.detector, "supports_regions", False)
        self._is_verified = False

    @property
    def recognizer(self) -> Any:
        return self.polygon_recognizer.recognizer

    def compute_log_prior(self, text: str) -> float:
        return self.recognizer.prior(text) if hasattr(self.recognizer, "prior") else 0.0

    def crop_polygon(self, image: np.ndarray, polygon: np.ndarray) -> np.ndarray:
        """Return the crop that the recognizer gets for a polygon."""
        return crop_polygon(image, self.polygon_recognizer.pad_polygon(polygon))

    def detect(self, image: np.ndarray) -> TextInstances:
        return suppress_duplicates(
            self._detect_requested(image, InferenceRequest(full_frame=True), "line")
        )

    def run_detector(self, image: np.ndarray, *regions: Region) -> TextInstances:
        """Detect in some regions, or else in the whole image, with no refiner."""
        if not self._is_verified:
            # Wrong weights should fail now, and not at the first text, far into a video.
            self.recognizer([np.indices((32, 64, 3), np.uint8)[1]])
            self._is_verified = True
        instances = self.detector(image, regions) if regions else self.detector(image)
        polygons = map(self.polygon_recognizer.shrink_polygon, instances.polygons)
        return replace(instances, polygons=list(polygons))

    def recognize(
        self, image: np.ndarray, instances: TextInstances, level: str = "line"
    ) -> TextInstances:
        instances = instances.with_recognitions(self.polygon_recognizer(image, instances.polygons))
        for refiner in self._select_refiners(level):
            instances = refiner.refine_recognitions(self, image, instances)
        return instances

    def spot_regions(
        self, image: np.ndarray, request: InferenceRequest, level: str
    ) -> TextInstances:
        polygons = list(request.polygons.values())
        if (self.level, level) == ("word", "line"):  # The recognizer cannot take a whole line.
            regions = [Region.from_polygon(polygon, image.shape[1::-1]) for polygon in polygons]
            request, polygons = replace(request, regions=[*request.regions, *regions]), []

        detections = self._detect_requested(image, request, level)
        if level == "line" and self.supports_regions:
            detections = self._complete_lines(image, detections, request.known_polygons)
        is_needed = ~find_covered(detections.polygons, request.known_polygons)
        is_best = find_kept_mask(detections)
        for line in group_words(detections[is_best].polygons) if level == "line" else ():
            words = np.flatnonzero(is_best)[line]
            is_needed[words] = is_needed[words].any()
        alternatives = detections[is_needed & ~is_best]
        detections = self.recognize(image, detections[is_needed & is_best], level)
        detections = self._try_alternatives(image, detections, alternatives, level)
        is_detected = find_covered(polygons, _select_polygons(detections, MIN_LEGIBLE_SCORE))
        polygons = list(compress(polygons, ~is_detected))
        undetected = self.recognize(image, TextInstances(polygons, np.zeros(len(polygons))), level)

        if level == "word":
            detections = self._split_lines(image, detections)
        instances = suppress_duplicates(TextInstances.concatenate([detections, undetected]))
        instances = instances.with_recognitions(
            list(map(_reorder_text, get_recognitions(instances)))
        )
        return join_words(instances) if level == "line" else instances

    def _try_alternatives(
        self, image: np.ndarray, instances: TextInstances, alternatives: TextInstances, level: str
    ) -> TextInstances:
        """Recognize the other detections of text that is not yet confident, and keep the best."""
        confident = _select_polygons(instances, CONFIDENT_SCORE)
        alternatives = alternatives[~find_covered(alternatives.polygons, confident)]
        overlap = Overlap(alternatives.polygons, instances.polygons)
        is_distinct = (overlap.iou.max(axis=1, initial=0) < _MAX_IOU) & overlap.iou.any(axis=1)
        recognized = self.recognize(image, suppress_duplicates(alternatives[is_distinct]), level)
        return suppress_duplicates(TextInstances.concatenate([instances, recognized]))

    def _complete_lines(
        self, image: np.ndarray, detections: TextInstances, known: Sequence[np.ndarray]
    ) -> TextInstances:
        """Where a new detection continues a known line, detect the two again as a whole."""
        new = detections[~find_covered(detections.polygons, known)].polygons
        # Thin strips along the new detections, which extend one height past each end.
        strips = [expand_polygon(one, -_DETECTION_JITTER, 1 + _DETECTION_JITTER) for one in new]
        is_continued = Overlap(strips, known).intersection > 0
        is_continued &= compare_heights([*new, *known])[: len(new), len(new) :]
        is_continued &= ~find_covered(known, detections.polygons)
        unions = [
            get_enclosing_quad(np.vstack([new[i], known[j]])) for i, j in np.argwhere(is_continued)
        ]
        if regions := merge_regions(Region.from_polygon(one, image.shape[1::-1]) for one in unions):
            return TextInstances.concatenate([detections, self.run_detector(image, *regions)])
        return detections

    def _split_lines(self, image: np.ndarray, lines: TextInstances) -> TextInstances:
        overhangs = []
        for polygon in lines.polygons:
            crop_length = get_text_size(self.polygon_recognizer.pad_polygon(polygon))[0]
            overhangs.append((crop_length / max(get_text_size(polygon)[0], 1) - 1) / 2)
        words = split_lines(lines, overhangs, trim=self.level == "line")
        if self.level == "word":
            return words
        pairs = zip(words.polygons, words.texts or [])
        return replace(words, polygons=[fit_polygon_height(image, p, len(t)) for p, t in pairs])

    def _select_refiners(self, level: str) -> list[Refiner]:
        return [refiner for refiner in self.refiners if level in refiner.levels]

    def _detect_requested(
        self, image: np.ndarray, request: InferenceRequest, level: str
    ) -> TextInstances:
        if not self.supports_regions:
            is_needed = request.full_frame or request.regions
            return self.run_detector(image) if is_needed else TextInstances()
        instances, regions = TextInstances(), list(request.regions)
        if request.full_frame:
            instances = self.run_detector(image)
            for refiner in self._select_refiners(level):
                regions += refiner.propose_regions(image, instances)
        parts = self._detect_lines(image, merge_regions(regions), request.known_polygons)
        instances = TextInstances.concatenate([instances, *parts])
        for refiner in self._select_refiners(level):
            instances = refiner.refine_detections(self, image, instances)
        return instances

    def _detect_lines(
        self, image: np.ndarray, regions: list[Region], known_polygons: Sequence[np.ndarray]
    ) -> list[TextInstances]:
        """Detect in regions, and then further along each unknown line that they truncate."""
        image_size = image.shape[1::-1]
        parts, searched = [], []
        for extension in (_LINE_EXTENSION, max(image_size), 0):
            if not regions:
                break
            searched += regions
            parts.append(self.run_detector(image, *regions))
            unknown = parts[-1][~find_covered(parts[-1].polygons, known_polygons)]
            strips = (
                _extend_line(one, searched, extension, image_size) for one in unknown.polygons
            )
            regions = merge_regions(strip for strip in strips if strip)
        return parts


def find_covered(polygons: Sequence[np.ndarray], known: Sequence[np.ndarray]) -> np.ndarray:
    """Return which polygons have no room for a character outside the `known` ones."""
    overlap = Overlap(polygons, [expand_polygon(polygon, _DETECTION_JITTER) for polygon in known])
    heights = get_thicknesses(polygons)
    # Large text does not cover the small text in front of it.
    is_comparable = np.greater.outer(MAX_HEIGHT_RATIO * heights, get_thicknesses(known))
    uncovered_areas = overlap.first_areas[:, 0] - (overlap.intersection * is_comparable).sum(axis=1)
    return uncovered_areas < (_DETECTION_JITTER * heights) ** 2


def _select_polygons(instances: TextInstances, min_text_score: float) -> list[np.ndarray]:
    pairs = zip(instances.polygons, get_recognitions(instances))
    return [polygon for polygon, result in pairs if result.score > min_text_score]


def _extend_line(
    polygon: np.ndarray, searched: Sequence[Region], extension: int, image_size: Sequence[int]
) -> Region | None:
    """Return a longer strip for a line whose ends lie in no one of the `searched` regions."""
    box, height = get_bounds(polygon), max(get_thickness(polygon), 1)
    sides = box[2:] - box[:2]
    if max(get_text_size(polygon)) < (1 + _DETECTION_JITTER) * height:
        return None  # A blob that fills its region is seldom part of a line.
    outwards = np.array([-1, -1, 1, 1]) * np.tile(sides == sides.max(), 2)
    centre = np.tile(polygon.mean(axis=0), 2)
    ends = np.where(outwards, box + _DETECTION_JITTER / 2 * height * outwards, centre)
    ends = ends.clip(0, (*image_size, *image_size))
    if any((ends[:2] >= one[:2]).all() and (ends[2:] <= one[2:4]).all() for one in searched):
        return None
    # Heights are rounded to powers of two, so that the strips of one line can be merged.
    strip = box + extension * height * outwards
    return Region.from_box(strip, image_size, 2 ** round(np.log2(height)))


def _reorder_text(result: RecognitionResult) -> RecognitionResult:
    """Put right-to-left scripts in logical order. For one line, that is the display algorithm."""
    count = sum("\u0590" <= c <= "\u08ff" or "\ufb1d" <= c <= "\ufefc" for c in result.text)
    if not count:
        return result
    direction = "R" if 2 * count >= sum(map(str.isalpha, result.text)) else "L"
    return RecognitionResult(get_display(result.text, base_dir=direction), result.score)
