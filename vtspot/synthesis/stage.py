"""Compositing planar layers over a background, with exact word annotations for each frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from vtspot.geometry.polygons import (
    get_bounds,
    get_sides,
    get_text_size,
    rectangle,
    transform_points,
)

from .lettering import Lettering
from .paint import alpha_composite, make_translation, warp_image

MIN_ANNOTATED_FRACTION = 0.3  # A word with a smaller visible fraction is not annotated.
MIN_LEGIBLE_FRACTION = 0.9  # A word with a smaller visible fraction is ignored.
MIN_LEGIBLE_HEIGHT = 6  # Pixels.


@dataclass
class Prop:
    """A planar layer of a scene: painted lettering, or an occluder if it has no words.

    Attributes:
        transform: The matrix (3, 3) from its pixels to the background, in frame 0.
        velocity: Its own motion, in pixels per frame.
        frames: The frames in which it exists; None for all.
        on_screen: `transform` maps to the frame and ignores the camera, as for a subtitle.
    """

    lettering: Lettering
    transform: np.ndarray
    velocity: tuple[float, float] = (0, 0)
    frames: range | None = None
    on_screen: bool = False

    def project_corners(self, matrix: np.ndarray) -> np.ndarray:
        return transform_points(rectangle(0, 0, *self.lettering.pixels.shape[1::-1]), matrix)


class WordAnnotation(NamedTuple):
    """A word in one frame. `id` is the same in every frame."""

    id: int
    text: str
    polygon: np.ndarray
    ignored: bool


@dataclass
class Stage:
    """A scene: a background, props and camera motion.

    Attributes:
        background: A BGR image.
        camera_transforms: For each frame, the matrix (3, 3) from the background to the frame.
        size: The frames' width and height.
        props: From back to front.
    """

    background: np.ndarray
    camera_transforms: list[np.ndarray]
    size: tuple[int, int]
    props: list[Prop] = field(default_factory=list)

    def film(self) -> Iterator[tuple[np.ndarray, list[WordAnnotation]]]:
        """Yield each frame's BGR image and word annotations."""
        for index, camera in enumerate(self.camera_transforms):
            image = warp_image(self.background, camera, self.size, borderMode=cv2.BORDER_REFLECT)
            z_buffer = np.full(image.shape[:2], -1, np.int16)  # The topmost prop at each pixel.
            words, first_id = [], 1
            for z_index, prop in enumerate(self.props):
                matrix = make_translation(*np.multiply(prop.velocity, index)) @ prop.transform
                matrix = matrix if prop.on_screen else camera @ matrix
                if prop.frames is None or index in prop.frames:
                    _draw_prop(image, z_buffer, prop, matrix, z_index)
                    words += [
                        (z_index, word_id, text, transform_points(polygon, matrix))
                        for word_id, (text, polygon) in enumerate(prop.lettering.words, first_id)
                    ]
                first_id += len(prop.lettering.words)
            annotations = []
            for z_index, word_id, text, polygon in words:
                fraction = _compute_visible_fraction(polygon, z_buffer, z_index)
                if fraction >= MIN_ANNOTATED_FRACTION:
                    is_small = get_text_size(polygon)[1] < MIN_LEGIBLE_HEIGHT
                    ignored = fraction < MIN_LEGIBLE_FRACTION or is_small
                    annotations.append(WordAnnotation(word_id, text, polygon, ignored))
            yield image, annotations


def _draw_prop(
    image: np.ndarray, z_buffer: np.ndarray, prop: Prop, matrix: np.ndarray, z_index: int
) -> None:
    box = get_bounds(prop.project_corners(matrix)) + np.array([-1, -1, 2, 2])
    left, top, right, bottom = box.clip(0, image.shape[1::-1] * 2).astype(int).tolist()
    if left < right and top < bottom:
        size = (right - left, bottom - top)
        pixels = warp_image(prop.lettering.pixels, make_translation(-left, -top) @ matrix, size)
        alpha_composite(image[top:bottom, left:right], pixels)
        z_buffer[top:bottom, left:right][pixels[..., 3] > 127] = z_index


def _compute_visible_fraction(polygon: np.ndarray, z_buffer: np.ndarray, z_index: int) -> float:
    """Return the fraction of `polygon` that is inside the frame and not occluded."""
    top, bottom = get_sides(polygon)
    rows = np.linspace(top, bottom, 4)  # (row, point, xy)
    points = np.linspace(rows[:, :-1], rows[:, 1:], 1 + 32 // len(top)).reshape(-1, 2)
    x, y = np.floor(points).astype(int).T
    inside = (x >= 0) & (x < z_buffer.shape[1]) & (y >= 0) & (y < z_buffer.shape[0])
    return float((z_buffer[y[inside], x[inside]] <= z_index).sum() / len(points))
