"""Subtitles on an opaque box that covers an older, wider subtitle."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds, get_thickness
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .recognition import get_recognitions
from .refiners import Refiner

if TYPE_CHECKING:
    from .two_stage import TwoStageSpotter


@SPOTTERS.register_module()
@dataclass
class CoveredTextRefiner(Refiner):
    """Removes the ends of a covered line, on either side of a centred, opaque, grey-scale box.

    A coloured box does not count: it highlights one word of the line.

    Args:
        color_tolerance: The largest deviation of a pixel from the box's colour, in grey levels.
        position_tolerance: Distances up to this fraction of the text height count as zero.
    """

    levels = ("line",)

    color_tolerance: int = 12
    position_tolerance: float = 0.3

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._has_removed_text = False

    def get_notes(self) -> list[str]:
        note = "the visible ends of a line under the subtitles' box are left out"
        return [note] if self._has_removed_text else []

    def refine_detections(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        polygons, keep = list(instances.polygons), np.ones(len(instances), bool)
        covers = [self._find_cover(image, polygon) for polygon in polygons]
        has_cover = np.array([cover is not None for cover in covers], bool)
        lefts, tops, rights, bottoms = np.reshape(list(map(get_bounds, polygons)), (-1, 4)).T
        for index, cover in enumerate(covers):
            if cover is None:
                continue
            polygons[index] = self._clip_polygon(polygons[index], *cover)
            # The ends may also be in other detections on this row, which touch the box.
            height, middle = bottoms[index] - tops[index], (tops[index] + bottoms[index]) / 2
            is_on_row = (tops < middle) & (bottoms > middle) & (bottoms - tops < 3 * height)
            touches = (lefts < cover[1] + height / 2) & (rights > cover[0] - height / 2)
            protrudes = (lefts < cover[0]) | (rights > cover[1])
            keep &= has_cover | ~(is_on_row & touches & protrudes)
        return replace(instances, polygons=polygons)[keep]

    def refine_recognitions(
        self, spotter: TwoStageSpotter, image: np.ndarray, instances: TextInstances
    ) -> TextInstances:
        """Clip again, since an earlier refiner may have extended a line over the ends."""
        polygons, results = list(instances.polygons), list(get_recognitions(instances))
        for index, polygon in enumerate(instances.polygons):
            extent = self._find_cover(image, polygon)
            if extent and (clipped := self._clip_polygon(polygon, *extent)) is not polygon:
                polygons[index] = clipped
                [results[index]] = spotter.polygon_recognizer(image, [clipped])
        return replace(instances, polygons=polygons).with_recognitions(results)

    def _clip_polygon(self, polygon: np.ndarray, left: int, right: int) -> np.ndarray:
        """Return `polygon` itself if it lies in the box; else a copy whose crop lies in it."""
        margin = self.position_tolerance * np.ptp(polygon[:, 1])
        if left - margin <= polygon[:, 0].min() and polygon[:, 0].max() <= right + margin:
            return polygon
        self._has_removed_text |= np.ptp(polygon[:, 0]) > right - left + np.ptp(polygon[:, 1])
        clipped = polygon.copy()
        clipped[:, 0] = polygon[:, 0].clip(left + margin, right - margin)
        return clipped

    def _find_cover(self, image: np.ndarray, polygon: np.ndarray) -> tuple[int, int] | None:
        """Return the left and right edge of the box that a line stands on, if there is one."""
        left, top, right, bottom = get_bounds(polygon).round().astype(int).clip(0)
        height, center = bottom - top, image.shape[1] // 2
        is_level = len(polygon) == 4 and height < (1 + self.position_tolerance) * get_thickness(
            polygon
        )
        spans_center = left + height // 2 < center < right - height // 2
        middle = image[top:bottom, max(center - height, 0) : center + height]
        if not (is_level and spans_center and middle.size):
            return None
        color = np.median(middle, axis=(0, 1))
        if np.ptp(color) > self.color_tolerance:
            return None
        strip = image[max(top - height // 2, 0) : bottom + height // 2]
        lower, upper = color - self.color_tolerance, color + self.color_tolerance
        is_other = cv2.inRange(strip, lower, upper) == 0  # (H, W)

        # In the box's margins above and below the text, its colour runs from edge to edge.
        to_left = is_other[:, center::-1].argmax(axis=1)
        to_right = is_other[:, center:].argmax(axis=1)
        max_offset = self.position_tolerance * height
        is_margin = (abs(to_left - to_right) < max_offset) & (to_left > height / 2)
        if not is_margin.any():
            return None
        half_width = int(np.percentile(to_left[is_margin], 75))
        is_margin &= abs(to_left - half_width) < max_offset / 2
        if not all(half.sum() > 1 for half in np.array_split(is_margin, 2)):
            return None
        # A box ends above or below the line, and a pillar behind it does not.
        outermost_rows = is_other[[0, -1], center - half_width : center + half_width]
        if outermost_rows.mean(axis=1).max() <= 0.5:
            return None
        return center - half_width, center + half_width
