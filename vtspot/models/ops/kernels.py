"""Numba loops of deformable attention. Each call does one head of one image.

Shapes: ``value`` (S, D) holds the cells of all levels, row by row; ``shapes`` (L, 2) their
heights and widths; ``locations`` (Q, H, L, P, 2) are x, y from 0 to 1; ``weights`` are
(Q, H, L, P); ``output`` is (Q, H, D).
"""

import numba
import numpy as np
from numpy import ndarray as Array

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
# Every fast-math flag but those that would let a NaN location pass the bounds check.
FLAGS = {"reassoc", "contract", "arcp", "nsz"}
compiled = numba.njit(cache=True, nogil=True, fastmath=FLAGS, error_model="numpy")


@numba.njit(inline="always")
def _get_taps(position: float, size: int) -> tuple:
    """Return the two cells around a position, their weights, and which of them exist."""
    low = np.floor(position)
    fraction = position - low
    cell = np.int64(low)
    has_low, has_high = np.float32(cell >= 0), np.float32(cell + 1 < size)
    cells = max(cell, 0), min(cell + 1, size - 1)
    return cells, ((ONE - fraction) * has_low, fraction * has_high), (has_low, has_high)


@numba.njit(inline="always")
def _get_corners(start: int, width: int, rows: tuple, columns: tuple) -> tuple:
    # Unsigned indices spare numba its test for negative ones.
    upper, lower = start + rows[0] * width, start + rows[1] * width
    return (
        np.uint64(upper + columns[0]),
        np.uint64(upper + columns[1]),
        np.uint64(lower + columns[0]),
        np.uint64(lower + columns[1]),
    )


@numba.njit(inline="always")
def _add_to_row(target: Array, row: int, factor: float, values: Array) -> None:
    for i in range(len(values)):
        target[row, i] += factor * values[i]


@compiled
def forward(
    head: int, value: Array, shapes: Array, locations: Array, weights: Array, output: Array
) -> None:
    depth = value.shape[1]
    total = np.empty(depth, np.float32)
    for query in range(len(locations)):
        total[:] = ZERO
        start = 0
        for level in range(len(shapes)):
            height, width = shapes[level, 0], shapes[level, 1]
            for point in range(locations.shape[3]):
                x = locations[query, head, level, point, 0] * np.float32(width) - HALF
                y = locations[query, head, level, point, 1] * np.float32(height) - HALF
                if not (-ONE < x < np.float32(width) and -ONE < y < np.float32(height)):
                    continue
                columns, (left, right), _ = _get_taps(x, width)
                rows, (up, down), _ = _get_taps(y, height)
                a, b, c, d = _get_corners(start, width, rows, columns)
                up *= weights[query, head, level, point]
                down *= weights[query, head, level, point]
                for i in range(depth):
                    total[i] += up * (left * value[a, i] + right * value[b, i])
                    total[i] += down * (left * value[c, i] + right * value[d, i])
            start += height * width
        for i in range(depth):
            output[query, head, i] = total[i]


@compiled
def backward(
    head: int,
    value: Array,
    shapes: Array,
    locations: Array,
    weights: Array,
    d_output: Array,
    d_value: Array,
    d_locations: Array,
    d_weights: Array,
) -> None:
    """Add to `d_value`, and fill in the other gradients, which must start as zeros."""
    depth = value.shape[1]
    grad = np.empty(depth, np.float32)
    for query in range(len(locations)):
        for i in range(depth):
            grad[i] = d_output[query, head, i]
        start = 0
        for level in range(len(shapes)):
            height, width = shapes[level, 0], shapes[level, 1]
            for point in range(locations.shape[3]):
                x = locations[query, head, level, point, 0] * np.float32(width) - HALF
                y = locations[query, head, level, point, 1] * np.float32(height) - HALF
                if not (-ONE < x < np.float32(width) and -ONE < y < np.float32(height)):
                    continue
                columns, (left, right), (has_left, has_right) = _get_taps(x, width)
                rows, (up, down), (has_up, has_down) = _get_taps(y, height)
                a, b, c, d = _get_corners(start, width, rows, columns)
                weight = weights[query, head, level, point]
                at_a = at_b = at_c = at_d = ZERO
                for i in range(depth):
                    at_a += grad[i] * value[a, i]
                    at_b += grad[i] * value[b, i]
                    at_c += grad[i] * value[c, i]
                    at_d += grad[i] * value[d, i]
                _add_to_row(d_value, a, weight * up * left, grad)
                _add_to_row(d_value, b, weight * up * right, grad)
                _add_to_row(d_value, c, weight * down * left, grad)
                _add_to_row(d_value, d, weight * down * right, grad)
                upper, lower = left * at_a + right * at_b, left * at_c + right * at_d
                by_x = has_right * (up * at_b + down * at_d)
                by_x -= has_left * (up * at_a + down * at_c)
                by_y = has_down * lower - has_up * upper
                d_weights[query, head, level, point] = up * upper + down * lower
                d_locations[query, head, level, point, 0] = weight * by_x * np.float32(width)
                d_locations[query, head, level, point, 1] = weight * by_y * np.float32(height)
            start += height * width
