"""Drawing tracks on a frame."""

from collections.abc import Iterable
from colorsys import hsv_to_rgb

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds, get_text_size
from vtspot.io.text import escape_controls

MAX_LABEL_LENGTH = 120


def get_track_color(track_id: int) -> tuple[int, int, int]:
    """Return a light BGR color. Steps of the golden angle keep neighbouring ids apart."""
    red, green, blue = (round(255 * part) for part in hsv_to_rgb(track_id * 0.381966 % 1, 0.55, 1))
    return blue, green, red


def draw_tracks(image: np.ndarray, visible: Iterable[tuple[int, str, np.ndarray]]) -> np.ndarray:
    """Return a copy of a BGR image with each id's polygon outlined and labelled with its text."""
    from .labels import render_label

    canvas, visible = image.copy(), list(visible)
    unit = max(1.0, float(np.sqrt(image.shape[0] * image.shape[1])) / 600)
    thickness = round(1.45 * unit)
    # Labels avoid the pixels of text and of earlier labels.
    occupied = np.zeros(image.shape[:2], np.uint8)
    for track_id, _, polygon in visible:
        contours = [polygon.round().astype(np.int32)]
        cv2.polylines(canvas, contours, True, get_track_color(track_id), thickness, cv2.LINE_AA)
        cv2.fillPoly(occupied, contours, 1)
    for track_id, text, polygon in visible:
        # Two sizes only, so that a label does not pulse as its text grows.
        size = round(unit * (14 if get_text_size(polygon)[1] > 16 * unit else 11))
        caption = f"{track_id}: {escape_controls(' '.join(text.splitlines()))}"[:MAX_LABEL_LENGTH]
        label = render_label(caption, size, get_track_color(track_id))
        label = label[: len(canvas), : canvas.shape[1]]
        window = _find_label_window(occupied, label.shape[:2], get_bounds(polygon))
        canvas[window], occupied[window] = label, 1
    return canvas


def _find_label_window(
    occupied: np.ndarray, label_size: tuple[int, ...], box: np.ndarray
) -> tuple[slice, slice]:
    """Return the least occupied window above, below, right or left of `box`, in the frame."""
    height, width = label_size
    left, top, right, bottom = box.round().astype(int).tolist()
    windows = []
    for x, y in (left, top - height), (left, bottom + 1), (right + 1, top), (left - width, top):
        x, y = max(0, min(x, occupied.shape[1] - width)), max(0, min(y, len(occupied) - height))
        windows.append((slice(y, y + height), slice(x, x + width)))
    return min(windows, key=lambda window: np.count_nonzero(occupied[window]))
