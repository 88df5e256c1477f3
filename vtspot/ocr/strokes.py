"""Finding thin strokes, which may be text, with no network."""

from collections.abc import Sequence

import cv2
import numpy as np

from .regions import TEXT_HEIGHT, Region

#: Grey levels by which a stroke differs from its surroundings in a textured image.
STROKE_CONTRAST = 36
#: Larger images are searched for strokes at a lower resolution.
MAX_PIXELS = 2_500_000
#: Structures that are thinner than this many pixels are strokes.
STROKE_WIDTH = 7
_CELL_SIZE = 4
#: The fractions of stroke pixels in 3 by 3 cells that join a cluster, and that validate it.
_JOIN_DENSITY, _SEED_DENSITY = 0.1, 0.15


def compute_stroke_contrast(plane: np.ndarray) -> np.ndarray:
    """Return each pixel's contrast as a thin line (H, W). The edge of an object has none."""
    kernel = np.ones((STROKE_WIDTH, STROKE_WIDTH), np.uint8)
    light, dark = (
        cv2.morphologyEx(plane, op, kernel) for op in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    return cv2.max(light, dark)


def erase_polygons(plane: np.ndarray, polygons: Sequence[np.ndarray], scale: int) -> np.ndarray:
    """Return a copy of a plane, which is `scale` times smaller than the image, with zeros there."""
    plane = plane.copy()
    for polygon in polygons:
        cv2.fillPoly(plane, [np.int32(polygon / scale + 0.5)], 0)
    return plane


def cluster_strokes(mask: np.ndarray, scale: int, image_size: Sequence[int]) -> list[Region]:
    """Return a region for each dense cluster in a mask of 0 and 255.

    A cluster of small text gets a `text_height`, so that it is detected at full resolution.
    """
    rows, columns = np.array(mask.shape) // _CELL_SIZE
    if not rows or not columns or cv2.countNonZero(mask) < 2 * _CELL_SIZE:
        return []
    whole_cells = mask[: rows * _CELL_SIZE, : columns * _CELL_SIZE]
    density = cv2.blur(cv2.resize(whole_cells, (columns, rows), None, 0, 0, cv2.INTER_AREA), (3, 3))
    joined = cv2.dilate((density > 255 * _JOIN_DENSITY).view(np.uint8), np.ones((1, 3), np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    seeds = np.unique(labels[density > 255 * _SEED_DENSITY])
    regions = []
    for left, top, width, height, _ in (boxes[seeds] * _CELL_SIZE * scale).tolist():
        text_height = TEXT_HEIGHT / 2 if height <= TEXT_HEIGHT * scale else None
        box = left, top, left + width, top + height
        regions.append(Region.from_box(box, image_size, text_height))
    return regions
