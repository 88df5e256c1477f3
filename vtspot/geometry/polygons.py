"""Measures and orderings of single polygons."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike


def as_polygon(points: ArrayLike) -> np.ndarray:
    """Return flat or paired coordinates as a polygon (K, 2)."""
    return np.asarray(points, np.float32).reshape(-1, 2)


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return as_polygon([left, top, right, top, right, bottom, left, bottom])


def get_bounds(polygon: np.ndarray) -> np.ndarray:
    """Return left, top, right, bottom."""
    return np.concatenate([polygon.min(axis=0), polygon.max(axis=0)])


def compute_signed_area(polygon: np.ndarray) -> float:
    """Return the area, which is positive where the vertices run clockwise on screen."""
    return cv2.contourArea(as_polygon(polygon), oriented=True)


def get_sides(polygon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the top and the bottom side, each (K / 2, 2) in reading direction."""
    half = len(polygon) // 2
    return polygon[:half], polygon[half:][::-1]


def from_sides(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return as_polygon(np.concatenate([top, bottom[::-1]]))


def get_text_size(polygon: np.ndarray) -> tuple[float, float]:
    """Return the length along the text and the height across it."""
    # In plain Python, which is ten times as fast as NumPy on so few points.
    points = [complex(x, y) for x, y in polygon.tolist()]
    vertex_pairs = list(zip(points[: len(points) // 2], reversed(points)))
    length = sum(abs(c + d - a - b) for (a, b), (c, d) in pairwise(vertex_pairs)) / 2
    return length, sum(abs(top - bottom) for top, bottom in vertex_pairs) / len(vertex_pairs)


def get_thickness(polygon: np.ndarray) -> float:
    """Return the size of the characters, whether they stand in a row or in a column."""
    return min(get_text_size(polygon))


def get_text_angle(polygon: np.ndarray) -> float:
    """Return the reading direction, from the first character to the last."""
    top, bottom = get_sides(polygon)
    dx, dy = top[-1] + bottom[-1] - top[0] - bottom[0]
    return math.atan2(dy, dx)  # In float32, a half turn would come out as more than pi.


def rotate_vertices(polygon: np.ndarray, quarter_turns: int) -> np.ndarray:
    """Return the same polygon with its reading direction rotated clockwise.

    An odd number of turns makes sense for quadrilaterals only.
    """
    return np.roll(polygon, -quarter_turns * len(polygon) // 4, axis=0)


def get_thicknesses(polygons: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([get_thickness(polygon) for polygon in polygons])


def expand_polygon(polygon: np.ndarray, ratio: float, end_ratio: float = 0.0) -> np.ndarray:
    """Move all sides outwards by `ratio` times the thickness, and the ends by `end_ratio` more."""
    top, bottom = get_sides(polygon)
    middle = (top + bottom) / 2
    outwards = np.zeros_like(middle)
    outwards[0], outwards[-1] = middle[0] - middle[1], middle[-1] - middle[-2]
    along, across = (
        v / np.maximum(np.hypot(*v.T), 1e-6)[:, None] for v in (outwards, bottom - top)
    )
    size = get_thickness(polygon)
    along, across = along * (ratio + end_ratio) * size, across * ratio * size
    return from_sides(top + along - across, bottom + along + across)


def order_corners(corners: np.ndarray) -> np.ndarray:
    """Order corners (..., 4, 2) clockwise, with the side that points most right first."""
    offsets = corners - corners.mean(axis=-2, keepdims=True)
    around = np.argsort(np.arctan2(offsets[..., 1], offsets[..., 0]))
    ring = np.take_along_axis(corners, around[..., None], -2)
    second, third, fourth = (np.roll(ring, -step, -2) for step in (1, 2, 3))
    ahead = second + third - ring - fourth
    first = np.abs(np.arctan2(ahead[..., 1], ahead[..., 0])).argmin(axis=-1)
    return np.take_along_axis(ring, (first[..., None, None] + np.arange(4)[:, None]) % 4, -2)


def get_enclosing_quad(points: np.ndarray) -> np.ndarray:
    """Return the smallest rotated rectangle around points (N, 2), as ordered corners."""
    return order_corners(cv2.boxPoints(cv2.minAreaRect(as_polygon(points))))


def transform_points(polygon: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply an affine (2, 3) or perspective (3, 3) matrix."""
    apply = cv2.transform if len(matrix) == 2 else cv2.perspectiveTransform
    points = as_polygon(polygon)
    return apply(points[None], matrix)[0] if len(points) else points
