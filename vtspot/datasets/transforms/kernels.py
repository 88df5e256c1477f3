"""The training targets of the built-in detector: shrunk text kernels, as in DB."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from mmcv.transforms import BaseTransform

from vtspot.geometry.polygons import get_text_size
from vtspot.registry import TRANSFORMS

from .frames import get_polygons

# A single character is widened to this fraction of its height.
MIN_CHARACTER_ASPECT = 0.6
# The pixels of a word weigh `WEIGHT_SIDE / sqrt(area)`, from 1 to `MAX_WEIGHT`.
WEIGHT_SIDE, MAX_WEIGHT = 110, 6


@TRANSFORMS.register_module()
class DrawTextKernels(BaseTransform):
    """Add ``kernel_maps``, the result of :func:`draw_kernels` in 16 bits. Pack it as a meta key.

    Args:
        unclip_ratio: That of the detector.
    """

    def __init__(self, unclip_ratio: float = 1.5) -> None:
        self.unclip_ratio = unclip_ratio

    def transform(self, results: dict) -> dict:
        polygons = list(map(_widen_character, get_polygons(results), results["gt_texts"]))
        shape = results["img"].shape[:2]
        maps = draw_kernels(polygons, results["gt_ignored"], shape, self.unclip_ratio)
        results["kernel_maps"] = maps.astype(np.float16)
        return results


def draw_kernels(
    polygons: Sequence[np.ndarray],
    ignored: Sequence[bool],
    shape: Sequence[int],
    unclip_ratio: float,
) -> np.ndarray:
    """Return the target and the loss weight of each pixel, (2, H / 2, W / 2).

    DB's usual shrinking is not inverted by its unclipping, so long words come out too thin. Here
    a word shrinks by the distance `d` that its kernel expands by. For a rectangle of area `A` and
    perimeter `L`, that is ``d * (L - 8d) = unclip_ratio * (A - Ld + 4d²)``.
    """
    kernels, weights = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    for vertices, is_ignored in zip(polygons, ignored):
        if is_ignored:
            _fill_polygon(weights, vertices, 0)
            continue
        polygon = shapely.Polygon(vertices)
        a, b = 4 * unclip_ratio + 8, (unclip_ratio + 1) * polygon.length
        c = unclip_ratio * polygon.area
        distance = (b - max(b * b - 4 * a * c, 0) ** 0.5) / (2 * a)
        weight = np.clip(WEIGHT_SIDE / (polygon.area + 1) ** 0.5, 1, MAX_WEIGHT)
        _fill_polygon(weights, vertices, float(weight))
        for kernel in shapely.get_parts(polygon.buffer(-distance, join_style="mitre")):
            _fill_polygon(kernels, shapely.get_coordinates(kernel), 1)
    maps = kernels, weights
    return np.stack([cv2.resize(each, None, None, 0.5, 0.5, cv2.INTER_AREA) for each in maps])


def _widen_character(polygon: np.ndarray, text: str) -> np.ndarray:
    """Widen a single I or 1, whose kernel would be under a pixel wide."""
    if len(text) != 1 or len(polygon) != 4:
        return polygon
    length, height = get_text_size(polygon)
    growth = max(MIN_CHARACTER_ASPECT * height / max(length, 1) - 1, 0) / 2
    return polygon + growth * (polygon - polygon[[1, 0, 3, 2]])


def _fill_polygon(canvas: np.ndarray, polygon: np.ndarray, value: float) -> None:
    if len(polygon):
        cv2.fillPoly(canvas, [np.round((polygon - 0.5) * 16).astype(np.int32)], value, shift=4)
