"""Where text may have appeared: strokes that no motion from an earlier frame explains."""

from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np

from vtspot.geometry.polygons import get_thickness
from vtspot.ocr import Region
from vtspot.ocr.regions import MAX_HEIGHT_RATIO, TEXT_HEIGHT
from vtspot.ocr.strokes import (
    MAX_PIXELS,
    STROKE_CONTRAST,
    STROKE_WIDTH,
    cluster_strokes,
    compute_stroke_contrast,
    erase_polygons,
)

from .pyramid import FramePyramid, compute_dense_flow

#: The contrast in grey levels of a new stroke on a plain background.
_MIN_CONTRAST = 14
#: A new stroke differs from the earlier frame by this fraction of the required contrast.
_CHANGE_RATIO = 0.8
#: Pyramid levels above the finest, and channels: thin strokes, thick or blurred ones, huge ones,
#: and those that differ in colour only.
LUMA_PLANES, CHROMA_PLANES = ((0, 0), (2, 0), (4, 0)), ((1, 1), (1, 2))


def find_new_strokes(
    before: FramePyramid,
    after: FramePyramid,
    known_polygons: Sequence[np.ndarray],
    planes: Sequence[tuple[int, int]] = LUMA_PLANES + CHROMA_PLANES,
) -> list[Region]:
    """Return the regions of `after` with new strokes outside `known_polygons`."""
    get_flow = cache(partial(compute_dense_flow, after, before))
    regions: list[Region] = []
    for level_offset, channel in planes:
        level = after.find_level(MAX_PIXELS) + level_offset
        plane, old_plane = after.get_plane(level, channel), before.get_plane(level, channel)
        if cv2.norm(plane, old_plane, cv2.NORM_INF) < _CHANGE_RATIO * _MIN_CONTRAST:
            continue
        # Text that is much larger than this level's strokes can have other text in front of it.
        max_height = MAX_HEIGHT_RATIO * TEXT_HEIGHT * 2**level
        erased = [polygon for polygon in known_polygons if get_thickness(polygon) < max_height]
        contrast = erase_polygons(compute_stroke_contrast(plane), erased, 2**level)
        envelope = _compute_envelope(old_plane, is_chroma=channel > 0)
        mask = _mark_new_strokes(plane, contrast, *envelope)
        if not cluster_strokes(mask, 2**level, after.size):
            continue
        # Few pixels are marked, so only those are traced back along the flow.
        columns, rows = cv2.findNonZero(mask).reshape(-1, 2).T
        origins = _trace_pixels(rows, columns, plane.shape, get_flow())
        moved = (old[origins] for old in envelope)
        mask[rows, columns] = _mark_new_strokes(
            plane[rows, columns], contrast[rows, columns], *moved
        ).ravel()
        clusters = cluster_strokes(mask, 2**level, after.size)
        if level_offset > 1:  # Only large text needs a coarse level to be noticed.
            clusters = [one._replace(text_height=2 * STROKE_WIDTH * 2**level) for one in clusters]
        regions += clusters
    return regions


def _compute_envelope(plane: np.ndarray, is_chroma: bool) -> list[np.ndarray]:
    """Return the local maximum and minimum, and the contrast that a new stroke needs there."""
    maximum, minimum = cv2.dilate(plane, None), cv2.erode(plane, None)
    if is_chroma:
        return [maximum, minimum, np.full_like(plane, STROKE_CONTRAST)]
    kernel = np.ones((2 * STROKE_WIDTH + 1,) * 2, np.uint8)
    texture = cv2.dilate(cv2.subtract(maximum, minimum), kernel)
    min_contrast = cv2.max(cv2.min(cv2.add(texture, texture), STROKE_CONTRAST), _MIN_CONTRAST)
    return [maximum, minimum, min_contrast]


def _mark_new_strokes(
    plane: np.ndarray,
    contrast: np.ndarray,
    maximum: np.ndarray,
    minimum: np.ndarray,
    min_contrast: np.ndarray,
) -> np.ndarray:
    """Mark the strokes that are lighter or darker than all earlier pixels near them."""
    change = cv2.max(cv2.subtract(plane, maximum), cv2.subtract(minimum, plane))
    evidence = cv2.min(contrast, cv2.convertScaleAbs(change, alpha=1 / _CHANGE_RATIO))
    return cv2.compare(evidence, min_contrast, cv2.CMP_GT)


def _trace_pixels(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...], flow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns to which a dense flow takes pixels of a plane."""
    height, width = shape
    dx, dy = flow[rows * len(flow) // height, columns * flow.shape[1] // width].T
    rows, columns = rows + np.rint(dy * height), columns + np.rint(dx * width)
    return rows.astype(int).clip(0, height - 1), columns.astype(int).clip(0, width - 1)
