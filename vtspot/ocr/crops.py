"""Rectified crops of text polygons."""

import cv2
import numpy as np

from vtspot.geometry.polygons import from_sides, get_sides, get_text_size, rectangle

_MAX_WIDTH = 8192
#: A polygon whose characters are narrower than this fraction of its height may be too high.
_MIN_CHARACTER_ASPECT = 0.7
_PROFILE_ROWS = 48
#: A band of text ends where the gradient falls to the first fraction, and is padded by the second.
_BAND_THRESHOLD, _BAND_PADDING = 0.25, 0.2


def crop_polygon(image: np.ndarray, polygon: np.ndarray, height: int | None = None) -> np.ndarray:
    """Return the pixels inside a polygon (K, 2) as a strip that reads from left to right.

    The strip keeps the text's proportions. Its height is the text's own unless one is given.
    """
    length, own_height = (max(side, 1.0) for side in get_text_size(polygon))
    rows = max(round(own_height), 2)
    if height is not None:
        # Sampling far below the text's own size would alias, so the last step averages.
        rows = height if own_height < 1.5 * height else 2 * height
    columns = min(max(round(length * rows / own_height), 2), _MAX_WIDTH)
    if len(polygon) == 4:
        # Polygons run along pixel edges, and OpenCV counts from pixel centres.
        matrix = cv2.getPerspectiveTransform(rectangle(0, 0, columns, rows) - 0.5, polygon - 0.5)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        strip = cv2.warpPerspective(
            image, matrix, (columns, rows), None, flags, cv2.BORDER_REPLICATE
        )
    else:
        top, bottom = _sample_sides(polygon, (np.arange(columns) + 0.5) / columns)
        down = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows
        # Flat rows of float32, as NumPy is slow along an axis of two.
        first, step = (np.float32(part).ravel() for part in (top - 0.5, bottom - top))
        grid = (first + down * step).reshape(rows, columns, 2)
        strip = cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if height in (None, rows):
        return strip
    return cv2.resize(strip, (max(columns // 2, 1), height), interpolation=cv2.INTER_AREA)


def slice_polygon(polygon: np.ndarray, start: float, stop: float) -> np.ndarray:
    """Return the part of a polygon between two fractions of its length."""
    return from_sides(*_sample_sides(polygon, np.linspace(start, stop, len(polygon) // 2)))


def _sample_sides(polygon: np.ndarray, fractions: np.ndarray) -> list[np.ndarray]:
    """Return the points (N, 2) of the top and the bottom side at fractions (N,) of the length."""
    top, bottom = get_sides(polygon)
    steps = np.hypot(*np.diff(top + bottom, axis=0).T)
    knots = np.append(0, np.cumsum(steps)) / max(steps.sum(), np.finfo(np.float32).eps)
    return [
        np.column_stack([np.interp(fractions, knots, axis) for axis in s.T]) for s in (top, bottom)
    ]


def fit_polygon_height(image: np.ndarray, polygon: np.ndarray, character_count: int) -> np.ndarray:
    """Narrow a word's polygon, if it is too high for its characters, to the band with strokes.

    A line's polygon is loose, and a word fills only a part of it where the line bends or slants.
    """
    length, height = get_text_size(polygon)
    if length > _MIN_CHARACTER_ASPECT * height * character_count:
        return polygon
    strip = cv2.cvtColor(crop_polygon(image, polygon, _PROFILE_ROWS), cv2.COLOR_BGR2GRAY)
    profile = cv2.blur(np.abs(cv2.Sobel(strip, cv2.CV_32F, 1, 0)).mean(axis=1), (1, 3)).ravel()
    profile -= profile.min()
    # The band is searched near the middle, as other lines may intrude from above and below.
    bands = cv2.blur(profile, (1, _PROFILE_ROWS // 4)).ravel()
    middle = int((bands * np.sin(np.linspace(0, np.pi, _PROFILE_ROWS))).argmax())
    blank_rows = np.flatnonzero(profile <= _BAND_THRESHOLD * bands[middle])
    start = blank_rows[blank_rows < middle].max(initial=-1) + 1
    stop = blank_rows[blank_rows > middle].min(initial=_PROFILE_ROWS)
    if stop - start < _PROFILE_ROWS / 4:
        return polygon
    padding = _BAND_PADDING * (stop - start)
    fractions = np.clip(np.array([start - padding, stop + padding]) / _PROFILE_ROWS, 0, 1)
    top, bottom = get_sides(polygon)
    return from_sides(*(top + fraction * (bottom - top) for fraction in fractions))
