"""Text polygons as a fixed number of points: polygon vertices, or two cubic Bezier curves.

Both run in the order of a polygon: along the top in reading direction, then back.
"""

import numpy as np

from .polygons import (
    compute_signed_area,
    from_sides,
    get_enclosing_quad,
    get_sides,
    get_text_angle,
    get_text_size,
    rotate_vertices,
)

# A polygon turns most at the two ends of its text. The given ends may turn this much less.
TURN_TOLERANCE = np.radians(30)
# Stacked characters read downwards, and perspective tilts their column either way.
VERTICAL_TOLERANCE = np.radians(10)


def canonicalize_polygon(polygon: np.ndarray) -> np.ndarray:
    """Return a polygon with a top and a bottom side of equally many vertices.

    A polygon that has them keeps its reading direction. Any other is split at its two ends,
    and taken to read rightwards.
    """
    if len(polygon) < 4:
        return get_enclosing_quad(polygon)
    rings = [polygon]
    if compute_signed_area(polygon) < 0:
        # Anticlockwise polygons start along the bottom, or down the left edge.
        rings = [polygon[::-1], np.roll(polygon[::-1], 1, axis=0)]
        rings.sort(key=lambda ring: ring[0, 0] - ring[len(ring) // 2 - 1, 0])
    half, odd = divmod(len(polygon), 2)
    for ring in rings:
        turns = _get_turn_angles(ring)
        sharpest = turns[_select_edge_pair(turns)].sum()
        if not odd and (half == 2 or turns[[half - 1, -1]].sum() > sharpest - TURN_TOLERANCE):
            return ring
    return _split_at_ends(rings[0])


def orient_tall_quad(polygon: np.ndarray, text: str) -> np.ndarray:
    """Make a tall word's quadrilateral read along its long side, from left to right.

    Many data sets order corners by the image's axes, so a word steeper than 45° starts on a short
    side. One within `VERTICAL_TOLERANCE` of vertical is taken to read downwards.
    """
    polygon = canonicalize_polygon(polygon)
    length, height = get_text_size(polygon)
    if len(polygon) != 4 or len(text) <= 2 or height <= 2 * length:
        return polygon
    rotated = rotate_vertices(polygon, 1)
    points_right = np.cos(get_text_angle(rotated) - VERTICAL_TOLERANCE) > 0
    return rotated if points_right else rotate_vertices(polygon, -1)


def _get_turn_angles(ring: np.ndarray) -> np.ndarray:
    """Return how far the polygon turns clockwise at the two vertices of each edge together."""
    dx, dy = (np.roll(ring, -1, axis=0) - ring).T
    headings = np.arctan2(dy, dx)
    at_start = (headings - np.roll(headings, 1) + np.pi) % (2 * np.pi) - np.pi
    return at_start + np.roll(at_start, -1)


def _select_edge_pair(scores: np.ndarray) -> np.ndarray:
    """Return the two edges, not neighbours, with the highest sum of scores."""
    pairs = np.transpose(np.triu_indices(len(scores), 2))
    pairs = pairs[pairs[:, 1] - pairs[:, 0] < len(scores) - 1]
    return pairs[scores[pairs].sum(axis=1).argmax()]


def _split_at_ends(ring: np.ndarray) -> np.ndarray:
    """The ends of a word are two short edges where the polygon turns."""
    lengths = np.hypot(*(np.roll(ring, -1, axis=0) - ring).T)
    first, second = _select_edge_pair(
        _get_turn_angles(ring) - 2 * np.pi * lengths / max(lengths.sum(), 1e-6)
    )
    halves = np.split(np.roll(ring, -first - 1, axis=0), [second - first])
    top, bottom = sorted(halves, key=lambda side: side[0, 0] - side[-1, 0])
    count = 4 * len(ring)
    return from_sides(_resample_polyline(top, count), _resample_polyline(bottom[::-1], count))


def _resample_polyline(side: np.ndarray, count: int) -> np.ndarray:
    """Return `count` points at equal distances along a polyline."""
    distances = np.concatenate([[0], np.hypot(*np.diff(side, axis=0).T).cumsum()])
    positions = np.linspace(0, distances[-1], count)
    return np.stack([np.interp(positions, distances, values) for values in side.T], axis=1)


def _get_bernstein_basis(count: int) -> np.ndarray:
    """Return the cubic basis (count, 4) at equal steps of t."""
    t = np.linspace(0, 1, count)[:, None]
    return np.array([1, 3, 3, 1]) * t ** np.arange(4) * (1 - t) ** np.arange(4)[::-1]


def to_vertices(polygon: np.ndarray, count: int) -> np.ndarray:
    """Return (count, 2) vertices. A polygon that already has as many keeps them."""
    polygon = canonicalize_polygon(polygon)
    if len(polygon) == count:
        return polygon
    return from_sides(*(_resample_polyline(side, count // 2) for side in get_sides(polygon)))


def to_bezier(polygon: np.ndarray) -> np.ndarray:
    """Return (8, 2) control points: the curves through each side's ends that fit it best."""
    curves = []
    for side in get_sides(canonicalize_polygon(polygon)):
        points, basis = _resample_polyline(side, 20), _get_bernstein_basis(20)
        rest = points - basis[:, [0, 3]] @ points[[0, -1]]
        inner = np.linalg.lstsq(basis[:, 1:3], rest, rcond=None)[0]
        curves.append(np.concatenate([points[:1], inner, points[-1:]]))
    return from_sides(*curves)


def from_bezier(points: np.ndarray, samples: int = 20) -> np.ndarray:
    """Return control points (..., 8, 2) as polygons (..., 2 * samples, 2)."""
    return (np.kron(np.eye(2), _get_bernstein_basis(samples)) @ points).astype(np.float32)
