"""The geometry of a displayed frame: its size, rotation and flips."""

from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np

#: A picture whose aspect ratio is within this ratio of the canvas's is stretched, not padded.
_ASPECT_TOLERANCE = 0.02


@dataclass(frozen=True)
class Orientation:
    """A display matrix, to the nearest quarter turn: a transposition, then flips."""

    transpose: bool = False
    flip_horizontal: bool = False
    flip_vertical: bool = False

    @classmethod
    def from_frame(cls, frame: av.VideoFrame) -> Self:
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        # The pixel (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        if abs(b) + abs(c) > abs(a) + abs(d):
            return cls(True, c < 0, b < 0)
        return cls(False, a < 0, d < 0)

    def rotate_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.transpose else size

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_horizontal:
            pixels = cv2.flip(pixels, 1)
        if self.flip_vertical:
            pixels = cv2.flip(pixels, 0)
        return pixels


def fit_to_canvas(
    pixels: np.ndarray, aspect_ratio: float, canvas_size: tuple[int, int], padding_value: int = 0
) -> np.ndarray:
    """Scale `pixels` to `canvas_size`, centred and padded so as to keep their `aspect_ratio`."""
    canvas_width, canvas_height = width, height = canvas_size
    stretch = aspect_ratio * canvas_height / canvas_width
    if stretch > 1 + _ASPECT_TOLERANCE:
        height = max(1, round(height / stretch))
    elif stretch < 1 - _ASPECT_TOLERANCE:
        width = max(1, round(width * stretch))
    if pixels.shape[:2] != (height, width):
        pixels = cv2.resize(pixels, (width, height))
    if (width, height) == canvas_size:
        return pixels
    left, top = (canvas_width - width) // 2, (canvas_height - height) // 2
    padding = top, canvas_height - height - top, left, canvas_width - width - left
    return cv2.copyMakeBorder(pixels, *padding, cv2.BORDER_CONSTANT, value=[padding_value] * 3)
