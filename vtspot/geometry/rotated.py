"""Rotated boxes.

A box is (cx, cy, w, h, angle) in pixels: `w` runs along the text, and `angle` is the reading
direction in clockwise radians.
"""

import numpy as np

from .control_points import canonicalize_polygon
from .polygons import get_text_angle

CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)


def _get_axes(angle: np.ndarray | float) -> np.ndarray:
    """Return (..., 2, 2): the unit vectors along the text and down across it."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([np.stack([cos, sin], -1), np.stack([-sin, cos], -1)], -2)


def polygon_to_box(polygon: np.ndarray, angle_limit: float = np.pi) -> np.ndarray:
    """Return the box (5,) around a polygon, rotated to its reading direction.

    Text steeper than `angle_limit` gets a box that is rotated back by quarter turns, as far as
    that helps. A limit of 0 thus gives the upright bounding box.
    """
    angle = get_text_angle(canonicalize_polygon(polygon))
    if abs(angle) > angle_limit:
        angle = np.clip((angle + np.pi / 4) % (np.pi / 2) - np.pi / 4, -angle_limit, angle_limit)
    axes = _get_axes(angle)
    along = polygon @ axes.T
    low, high = along.min(axis=0), along.max(axis=0)
    return np.array([*(low + high) / 2 @ axes, *(high - low), angle], np.float32)


def boxes_to_polygons(boxes: np.ndarray) -> np.ndarray:
    """Return boxes (N, 5) as polygons (N, 4, 2)."""
    return boxes[:, None, :2] + (CORNERS * boxes[:, None, 2:4]) @ _get_axes(boxes[:, 4])
