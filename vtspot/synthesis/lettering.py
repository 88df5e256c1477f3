"""Typesetting lines of words in a font, straight or along an arc."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vtspot.geometry.polygons import from_sides, get_sides, rectangle

from .fonts import Font, Glyph

CURVE_POINTS = 8  # On each long side of a curved word.
POLYGON_PADDING = 0.05  # Ems between a word's glyphs and its polygon, as in real annotations.


class Word(NamedTuple):
    """A word's text, and its polygon in the pixels of its `Lettering`."""

    text: str
    polygon: np.ndarray


@dataclass
class Lettering:
    """A rendered block of text with its word polygons.

    Attributes:
        pixels: The foreground mask (H, W), or once painted, premultiplied BGRA (H, W, 4).
        lines: The words of each line.
        size: The font's em, in pixels.
    """

    pixels: np.ndarray
    lines: list[list[Word]]
    size: int

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line]


def typeset(
    lines: Sequence[Sequence[str]],
    font: Font,
    size: int = 40,
    tracking: float = 0.0,
    space: float = 0.3,
    leading: float = 1.2,
    align: float = 0.5,
    margin: float = 0.5,
) -> Lettering:
    """Typeset lines of words. Distances are in ems; `align` runs from 0 (left) to 1 (right)."""
    rows = [_typeset_line(line, font, size, tracking * size, space * size) for line in lines]
    max_width = max(width for _, width in rows)
    positioned_words = [
        [
            (x + round((max_width - width) * align), round(row * leading * size) + glyph.top, glyph)
            for x, glyph in word
        ]
        for row, (words, width) in enumerate(rows)
        for word in words
    ]
    boxes = np.array([_compute_glyph_bounds(word) for word in positioned_words])
    left, top = (boxes[:, :2].min(axis=0) - round(margin * size)).tolist()
    right, bottom = (boxes[:, 2:].max(axis=0) + round(margin * size)).tolist()
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for word in positioned_words:
        for x, y, glyph in word:
            height, width = glyph.mask.shape
            patch = mask[y - top : y - top + height, x - left : x - left + width]
            np.maximum(patch, glyph.mask, out=patch)
    boxes = boxes - (left, top, left, top) + POLYGON_PADDING * size * np.array([-1, -1, 1, 1])
    polygons = (rectangle(*box) for box in boxes.tolist())
    return Lettering(mask, [[Word(text, next(polygons)) for text in line] for line in lines], size)


def _typeset_line(
    words: Sequence[str], font: Font, size: int, tracking: float, space: float
) -> tuple[list[list[tuple[int, Glyph]]], float]:
    """Return each word's glyphs with their left edges, and the line's width."""
    pen_x, positioned_words = 0.0, []
    for word in words:
        glyphs = []
        # Scripts from Hebrew to Thai join or reorder characters, so they are shaped by the word.
        for characters in [word] if "\u0590" <= word[0] < "\u1000" else word:
            glyph = font.get_glyph(characters, size)
            glyphs.append((round(pen_x) + glyph.left, glyph))
            pen_x += glyph.advance + tracking
        positioned_words.append(glyphs)
        pen_x += space + max(tracking, 0)
    return positioned_words, pen_x


def _compute_glyph_bounds(glyphs: list[tuple[int, int, Glyph]]) -> tuple[int, int, int, int]:
    boxes = ((x, y, x + glyph.mask.shape[1], y + glyph.mask.shape[0]) for x, y, glyph in glyphs)
    lefts, tops, rights, bottoms = zip(*boxes)
    return min(lefts), min(tops), max(rights), max(bottoms)


def bend_lettering(lettering: Lettering, angle: float) -> Lettering:
    """Warp straight lettering along an arc of `angle` radians; a positive one curves downwards."""
    height, width = lettering.pixels.shape[:2]
    sign = np.float32(np.sign(angle))
    radius = max(width / abs(angle), 1.2 * height)

    def map_to_arc(polygon: np.ndarray, point_count: int) -> np.ndarray:
        long_sides = (np.linspace(start, end, point_count) for start, end in get_sides(polygon))
        x, y = from_sides(*long_sides).T
        theta, rho = (x - width / 2) / radius, radius - sign * (y - height / 2)
        return np.stack([rho * np.sin(theta), -sign * rho * np.cos(theta)], axis=1)

    border = map_to_arc(rectangle(0, 0, width, height), 17)
    origin = np.floor(border.min(axis=0))
    x, y = (np.arange(a, b, dtype=np.float32) + 0.5 for a, b in zip(origin, border.max(axis=0)))
    x, y = x[None], y[:, None]
    columns = np.arctan2(x, -sign * y) * np.float32(radius) + (width - 1) / 2
    rows = sign * (np.float32(radius) - np.sqrt(x * x + y * y)) + (height - 1) / 2
    pixels = cv2.remap(lettering.pixels, columns, rows, cv2.INTER_LINEAR)
    lines = [
        [Word(text, map_to_arc(polygon, CURVE_POINTS) - origin) for text, polygon in line]
        for line in lettering.lines
    ]
    return Lettering(pixels, lines, lettering.size)


def resize_lettering(lettering: Lettering, scale_x: float, scale_y: float) -> Lettering:
    height, width = lettering.pixels.shape[:2]
    size = (max(round(width * scale_x), 1), max(round(height * scale_y), 1))
    interpolation = cv2.INTER_AREA if scale_y < 0.7 else cv2.INTER_LINEAR
    scale = np.array([size[0] / width, size[1] / height], np.float32)
    lines = [[Word(text, polygon * scale) for text, polygon in line] for line in lettering.lines]
    pixels = cv2.resize(lettering.pixels, size, interpolation=interpolation)
    return Lettering(pixels, lines, round(lettering.size * scale_y))
