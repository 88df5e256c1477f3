"""Copy-paste augmentation: more words for the same number of pixels."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from vtspot.geometry.control_points import canonicalize_polygon
from vtspot.geometry.polygons import as_polygon, expand_polygon, get_bounds, transform_points
from vtspot.registry import TRANSFORMS

from .frames import get_polygons, set_polygons

#: A word is cropped with a margin of this fraction of its height.
MARGIN_RATIO = 0.16
#: The cell size, in pixels, of the grid on which free space is searched.
CELL_SIZE = 4


class _WordCrop(NamedTuple):
    pixels: np.ndarray
    polygon: np.ndarray
    border: np.ndarray
    text: str


@TRANSFORMS.register_module()
class PasteWords(BaseTransform):
    """Fill the space between an image's words with words of earlier images, rotated and scaled.

    Args:
        prob: The probability of filling an image. The others supply negatives.
        buffer_size: The number of word crops that are kept to sample from.
        max_degrees, max_scale: The largest rotation, and the largest factor of scaling either way.
        max_failures: Filling stops when this many words have not fitted.
    """

    def __init__(
        self,
        prob: float = 0.75,
        buffer_size: int = 20_000,
        max_degrees: float = 15,
        max_scale: float = 1.15,
        max_failures: int = 6,
    ) -> None:
        self.prob, self.max_degrees, self.max_scale = prob, max_degrees, max_scale
        self.word_crops: deque[_WordCrop] = deque(maxlen=buffer_size)
        self.max_failures = max_failures

    def transform(self, results: dict) -> dict:
        image, polygons = results["img"], get_polygons(results)
        borders = [
            expand_polygon(canonicalize_polygon(polygon), MARGIN_RATIO) for polygon in polygons
        ]
        for polygon, border, text, ignored in zip(
            polygons, borders, results["gt_texts"], results["gt_ignored"]
        ):
            left, top, right, bottom = np.round(get_bounds(border)).astype(int)
            inside = 0 <= left < right <= image.shape[1] and 0 <= top < bottom <= image.shape[0]
            if inside and not ignored:
                pixels, corner = image[top:bottom, left:right].copy(), as_polygon([left, top])
                self.word_crops.append(_WordCrop(pixels, polygon - corner, border - corner, text))
        if self.word_crops and np.random.rand() < self.prob:
            results["img"] = image.copy()
            pasted = self._fill_image(results["img"], borders)
            set_polygons(results, [*polygons, *(polygon for polygon, _ in pasted)])
            results["gt_texts"] = [*results["gt_texts"], *(text for _, text in pasted)]
            new_ids = results["gt_instances_ids"].max(initial=0) + 1 + np.arange(len(pasted))
            results["gt_instances_ids"] = np.append(results["gt_instances_ids"], new_ids)
            for key in ("gt_bboxes_labels", "gt_ignored"):
                results[key] = np.pad(results[key], (0, len(pasted)))
        return results

    def _fill_image(
        self, image: np.ndarray, borders: list[np.ndarray]
    ) -> list[tuple[np.ndarray, str]]:
        occupied = _draw_mask(
            np.array(image.shape[1::-1]) // CELL_SIZE, [border / CELL_SIZE for border in borders]
        )
        pasted, failure_count = [], 0
        while failure_count < self.max_failures:
            word_crop = self.word_crops[np.random.randint(len(self.word_crops))]
            rotation, zoom = np.random.uniform(-1, 1, 2)
            matrix = cv2.getRotationMatrix2D(
                (0, 0), rotation * self.max_degrees, self.max_scale**zoom
            )
            matrix[:, 2] -= transform_points(word_crop.border, matrix).min(axis=0)
            border = transform_points(word_crop.border, matrix)
            cells = (border.max(axis=0) // CELL_SIZE).astype(int) + 1
            shape = _draw_mask(cells, [border / CELL_SIZE])
            if (position := _find_free_position(occupied, shape)) is None:
                failure_count += 1
                continue
            column, row = position
            occupied[row : row + cells[1], column : column + cells[0]] |= shape
            (left, top), (width, height) = position * CELL_SIZE, cells * CELL_SIZE
            polygon = transform_points(word_crop.polygon, matrix) + position * CELL_SIZE
            pasted.append((polygon, word_crop.text))
            # OpenCV counts from the first pixel's center, and polygons from its corner.
            matrix[:, 2] += matrix[:, :2] @ [0.5, 0.5] - 0.5
            pixels = cv2.warpAffine(word_crop.pixels, matrix, (width, height))
            window = image[top : top + height, left : left + width]
            cv2.copyTo(pixels, _draw_mask(cells * CELL_SIZE, [border]), window)
        return [(polygon.astype(np.float32), text) for polygon, text in pasted]


def _draw_mask(size: np.ndarray, polygons: list[np.ndarray]) -> np.ndarray:
    mask = np.zeros(size[::-1], np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [polygon.astype(np.int32)], 1)
    return mask


def _find_free_position(occupied: np.ndarray, shape: np.ndarray) -> np.ndarray | None:
    """Return x and y of the uppermost position at which a mask overlaps nothing occupied."""
    if np.greater(shape.shape, occupied.shape).any():
        return None
    free = np.argwhere(cv2.matchTemplate(occupied, shape, cv2.TM_CCORR) < 0.5)
    return free[0, ::-1] if len(free) else None
