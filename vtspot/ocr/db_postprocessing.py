"""Turning a DB detector's probability map into polygons."""

from collections.abc import Iterator

import cv2
import numpy as np

from vtspot.geometry.polygons import (
    as_polygon,
    from_sides,
    get_enclosing_quad,
    get_text_size,
    rotate_vertices,
)

#: Points on each side of a curved polygon.
_SIDE_POINTS = 7
#: A curve is fitted to so many of a kernel's pixels at most.
_MAX_FIT_PIXELS = 1000
#: The minimum pixel count of a kernel, and the minimum thickness of a curved one.
_MIN_KERNEL_SIZE = 7
#: A kernel that fills more of its rotated rectangle is straight.
_MAX_CURVED_FILL = 0.88
#: Limits of a circular arc: the std of its radius over the mean, and its angle. Other curves are
#: fitted as cubics.
_MAX_RADIUS_VARIATION, _MAX_ARC_ANGLE = 0.25, 1.5 * np.pi


def extract_polygons(
    probability: np.ndarray, threshold: float, min_score: float, unclip: float
) -> tuple[list[np.ndarray], list[float]]:
    """Return the polygons in a map (H, W), in its pixels, and their mean probabilities.

    DB marks a shrunk kernel of each text. It is expanded by ``area * unclip / perimeter``.
    """
    polygons, scores = [], []
    for rows, columns in _find_components((probability > threshold).view(np.uint8)):
        score = float(probability[rows, columns].mean())
        if len(rows) >= _MIN_KERNEL_SIZE and score >= min_score:
            polygons.append(_fit_polygon(np.column_stack([columns, rows]) + 0.5, unclip))
            scores.append(score)
    return polygons, scores


def _find_components(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows and columns of each connected component, from the top.

    In a mask that is mostly empty, tracing them takes a fiftieth of the time of labelling it.
    """
    contours, links = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [one for index, one in enumerate(contours) if links.reshape(-1, 4)[index, 3] < 0]
    for contour in reversed(outer):
        left, top, width, height = cv2.boundingRect(contour)
        part = mask[top : top + height, left : left + width].copy()
        cv2.floodFill(part, None, (contour.reshape(-1, 2)[0] - (left, top)).tolist(), 2, flags=8)
        rows, columns = np.nonzero(part == 2)
        yield rows + top, columns + left


def _fit_polygon(pixels: np.ndarray, unclip: float) -> np.ndarray:
    """Return the expanded polygon of a kernel's pixel centres (N, 2)."""
    # The pixels come row by row, and only each row's first and last can touch the rectangle.
    starts = np.flatnonzero(np.diff(pixels[:, 1], prepend=-1))
    quad = get_enclosing_quad(pixels[np.concatenate([starts, starts - 1])])
    length, height = get_text_size(quad)
    # An arc can be as tall as it is wide, but it leaves much of its rectangle empty.
    fill_ratio = len(pixels) / ((length + 1) * (height + 1))
    if fill_ratio < _MAX_CURVED_FILL and min(length, height) > _MIN_KERNEL_SIZE:
        # A sample fits as well. With thousands of points, BLAS would also wake its threads.
        sample = pixels[
            np.linspace(0, len(pixels) - 1, min(len(pixels), _MAX_FIT_PIXELS), dtype=int)
        ]
        curved = _fit_curved_polygon(
            sample, quad if height < 2 * length else rotate_vertices(quad, 1), unclip
        )
        if curved is not None:
            return curved
    # The rectangle runs through pixel centres, which are half a pixel inside the kernel.
    margin = _compute_margin(length, height, unclip) + 0.5
    along, across = _get_axes(quad)
    return as_polygon(
        quad + margin * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ [along, across]
    )


def _compute_margin(length: float, height: float, unclip: float) -> float:
    return length * height * unclip / max(2 * (length + height), 1)


def _get_axes(quad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    dx, dy = quad[1] - quad[0]
    angle = np.arctan2(dy, dx)
    return np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])


def _fit_curved_polygon(pixels: np.ndarray, quad: np.ndarray, unclip: float) -> np.ndarray | None:
    """Return a band around the kernel's centre line, or None where the kernel is no arc."""
    axes = np.stack(_get_axes(quad))
    local = pixels @ axes.T
    # Polar coordinates around the best circle keep the cross-sections of an arc perpendicular.
    fit = np.linalg.lstsq(
        np.column_stack([2 * local, np.ones(len(local))]), (local**2).sum(1), None
    )
    pivot, middle = fit[0][:2], local.mean(axis=0)
    offsets = (local - pivot) @ [1, 1j]
    position = np.angle(offsets / ((middle - pivot) @ [1, 1j]))
    radius = np.polynomial.Polynomial.fit(position, np.abs(offsets), 3)
    is_ring = np.abs(offsets).std() < _MAX_RADIUS_VARIATION * np.abs(offsets).mean()
    if is_ring and np.ptp(position) < _MAX_ARC_ANGLE:
        angles = np.linspace(position.min(), position.max(), _SIDE_POINTS)
        arc = radius(angles) * np.exp(1j * (angles + np.angle((middle - pivot) @ [1, 1j])))
        centre = pivot + np.column_stack([arc.real, arc.imag])
        deviation = (np.abs(offsets) - radius(position)).std()
    else:
        cubic = np.polynomial.Polynomial.fit(local[:, 0], local[:, 1], 3)
        centre = np.column_stack(cubic.linspace(_SIDE_POINTS))
        deviation = (local[:, 1] - cubic(local[:, 0])).std()
    centre = centre if centre[0, 0] < centre[-1, 0] else centre[::-1]
    height = deviation * np.sqrt(12)  # The width of an even band with this deviation.
    if height > _MAX_CURVED_FILL * get_text_size(quad)[1]:
        return None
    tangents = np.gradient(centre, axis=0, edge_order=2)
    tangents /= np.hypot(*tangents.T)[:, None]
    margin = _compute_margin(np.hypot(*np.diff(centre, axis=0).T).sum(), height, unclip)
    centre[[0, -1]] += margin * tangents[[0, -1]] * [[-1], [1]]
    down = tangents[:, ::-1] * [-1, 1] * (height / 2 + margin)
    return from_sides((centre - down) @ axes, (centre + down) @ axes)
