"""Optional passes on one image, for text that a single detection and recognition get wrong."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import cv2
import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import (
    compute_signed_area,
    expand_polygon,
    get_bounds,
    get_text_angle,
    get_text_size,
    get_thicknesses,
    rectangle,
    rotate_vertices,
    transform_points,
)
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .recognition import CONFIDENT_SCORE, RecognitionResult, get_recognitions
from .regions import TEXT_HEIGHT, Region
from .strokes import (
    MAX_PIXELS,
    STROKE_CONTRAST,
    cluster_strokes,
    compute_stroke_contrast,
    erase_polygons,
)

if TYPE_CHECKING:
    from .two_stage import TwoStageSpotter


#: A polygon with a smaller aspect ratio holds a character or two, and has no clear direction.
_MIN_ELONGATION = 1.5
#: A polygon that fills less of its upright box is skewed.
_MAX_SKEWED_FILL = 0.8


class Refiner:
    """A pass of :class:`TwoStageSpotter`. Each hook does nothing unless it is overridden."""

    #: The requested levels at which it runs.
    levels: ClassVar[Collection[str]] = ("line", "word")

    def propose_regions(self, image: np.ndarray, instances: TextInstances) -> list[Region]:
        """Return regions to detect in again, after a full-frame detection gave `instances`."""
        return []

    def refine_detections(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        return instances

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        return instances

    def reset(self) -> None:
        """Start a new video."""

    def get_notes(self) -> list[str]:
        """Return what the user should know about the video since :meth:`reset`."""
        return []


@SPOTTERS.register_module()
@dataclass
class LargeTextRefiner(Refiner):
    """Detects at lower resolutions too, since a detector misses or fragments large text.

    Args:
        text_ratios: The text heights to scale for, as fractions of the image's mean side. Those
            that would not halve the resolution are skipped.
    """

    text_ratios: Sequence[float] = (0.06, 0.2)

    def propose_regions(self, image: np.ndarray, instances: TextInstances) -> list[Region]:
        height, width = image.shape[:2]
        text_heights = (ratio * (width * height) ** 0.5 for ratio in self.text_ratios)
        return [Region(0, 0, width, height, one) for one in text_heights if one > 2 * TEXT_HEIGHT]


@SPOTTERS.register_module()
@dataclass
class SmallTextRefiner(Refiner):
    """Detects at full resolution where a large image has small, undetected strokes.

    Args:
        min_pixels: The pixel count from which the detector's downscaling loses small text.
    """

    min_pixels: int = 1_024_000

    def propose_regions(self, image: np.ndarray, instances: TextInstances) -> list[Region]:
        if image[..., 0].size <= self.min_pixels:
            return []
        plane, scale = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 1
        while plane.size > MAX_PIXELS:
            plane, scale = cv2.pyrDown(plane), 2 * scale
        contrast = erase_polygons(compute_stroke_contrast(plane), instances.polygons, scale)
        mask = cv2.threshold(contrast, STROKE_CONTRAST, 255, cv2.THRESH_BINARY)[1]
        regions = cluster_strokes(mask, scale, image.shape[1::-1])
        return [region for region in regions if region.text_height]


@SPOTTERS.register_module()
@dataclass
class VerticalTextRefiner(Refiner):
    """Detects each block of columns again, rotated, since a detector joins them into rows.

    Args:
        min_aspect_ratio: A column's minimum height over its width.
    """

    min_aspect_ratio: float = 3.0

    def refine_detections(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        for block in self._find_blocks(instances):
            width = float(np.median(get_thicknesses(block.polygons)))
            # The faint ends of a column may have been missed.
            box = get_bounds(np.concatenate(block.polygons)) + 2 * width * np.array([0, -1, 0, 1])
            region = Region.from_box(box, image.shape[1::-1], width)
            columns = _detect_rotated(spotter, image, region)
            columns = columns[self._find_columns(columns)]
            # A paragraph of a few long rows would give many short columns.
            if 1 < len(columns) <= len(block) + 1:
                covered = Overlap(instances.polygons, columns.polygons).iof_first.sum(axis=1)
                instances = TextInstances.concatenate([instances[covered < 0.5], columns])
        return instances

    def _find_columns(self, instances: TextInstances) -> np.ndarray:
        sizes = (np.ptp(polygon, axis=0) for polygon in instances.polygons)
        return np.array([height > self.min_aspect_ratio * width for width, height in sizes], bool)

    def _find_blocks(self, instances: TextInstances) -> list[TextInstances]:
        """Return the groups of adjacent detections that hold a column and something else."""
        is_column = self._find_columns(instances)
        if not is_column.any():
            return []
        surroundings = [expand_polygon(polygon, 0.5) for polygon in instances.polygons]
        is_adjacent = Overlap(surroundings, instances.polygons).intersection > 0
        blocks, remaining = [], is_column.copy()
        while remaining.any():
            block = np.arange(len(instances)) == remaining.argmax()
            while (neighbours := is_adjacent[block].any(axis=0) & ~block).any():
                block |= neighbours
            remaining &= ~block
            if not is_column[block].all():
                blocks.append(instances[block])
        return blocks


def _detect_rotated(spotter: TwoStageSpotter, image: np.ndarray, region: Region) -> TextInstances:
    crop = cv2.rotate(region.crop_image(image), cv2.ROTATE_90_COUNTERCLOCKWISE)
    height, width = crop.shape[:2]
    instances = spotter.run_detector(crop, Region(0, 0, width, height, region.text_height))
    to_image = np.array([[0, -1, region.right], [1, 0, region.top]], np.float32)
    polygons = [transform_points(polygon, to_image) for polygon in instances.polygons]
    # Detectors give upright quadrilaterals, and leave the reading direction to a later pass.
    polygons = [rotate_vertices(one, -1) if len(one) == 4 else one for one in polygons]
    return replace(instances, polygons=polygons)


@SPOTTERS.register_module()
@dataclass
class OrientationRefiner(Refiner):
    """Recognizes low-confidence text in other directions, and rotates its polygon to the best.

    Args:
        min_score: The text score that another direction must reach, and below which a row is
            tried upside down.
        min_detection_score: Text with a lower detection score is illegible for other reasons.
        score_margin: The fraction of its distance from 1 that the score must gain.
    """

    min_score: float = 0.75
    min_detection_score: float = 0.7
    score_margin: float = 0.5

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        polygons, results = list(instances.polygons), list(get_recognitions(instances))
        for index, (polygon, first) in enumerate(zip(instances.polygons, results.copy())):
            candidates = self._list_candidates(polygon, first, instances.scores[index])
            best_score = max(first.score + self.score_margin * (1 - first.score), self.min_score)
            for candidate, result in zip(candidates, spotter.polygon_recognizer(image, candidates)):
                # A rotated single character is nearly always another character, or no text.
                is_valid = len(result.text) > 1 or not get_text_angle(candidate)
                if is_valid and result.score > best_score:
                    polygons[index], results[index], best_score = candidate, result, result.score
        return replace(instances, polygons=polygons).with_recognitions(results)

    def _list_candidates(
        self, polygon: np.ndarray, result: RecognitionResult, detection_score: float
    ) -> list[np.ndarray]:
        """Return the polygon in each other orientation that is worth a recognition."""
        length, height = get_text_size(polygon)
        if result.score > CONFIDENT_SCORE:
            return []
        if len(polygon) == 4 and height > _MIN_ELONGATION * length:
            return [rotate_vertices(polygon, 1), rotate_vertices(polygon, 3)]
        if detection_score < self.min_detection_score:
            return []
        if len(result.text) > 1:
            return [rotate_vertices(polygon, 2)] if result.score < self.min_score else []
        # The polygon of a single 4 or 7 follows its strokes, as if it were a tilted word.
        box = rectangle(*get_bounds(polygon))
        return (
            [box]
            if compute_signed_area(polygon) < _MAX_SKEWED_FILL * compute_signed_area(box)
            else []
        )
