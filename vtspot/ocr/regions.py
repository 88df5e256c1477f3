"""Rectangular parts of an image in which to detect text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vtspot.geometry.polygons import get_bounds, get_thickness

#: The text height in pixels that DB detectors need. Larger text is downscaled to it.
TEXT_HEIGHT = 22
#: Texts whose heights differ by a larger factor are different texts, even where they overlap.
MAX_HEIGHT_RATIO = 1.8
#: Context around a region: a constant in pixels, and a fraction of the text height.
_PADDING, _PADDING_RATIO = 8, 1 / 3


class Region(NamedTuple):
    """A part of an image, in pixels.

    Attributes:
        text_height: The approximate height of its text in pixels, where that is known.
    """

    left: int
    top: int
    right: int
    bottom: int
    text_height: float | None = None

    @classmethod
    def from_box(
        cls, box: Iterable[float], image_size: Sequence[int], text_height: float | None = None
    ) -> Region:
        """Pad a box with the context that a detector needs, within the image's width and height."""
        left, top, right, bottom = box
        sides = np.array([right - left, bottom - top])
        padding = _PADDING_RATIO * min(sides.min(), 2 * (text_height or TEXT_HEIGHT))
        # Twice as much along the line, where a space may precede another word.
        x, y = _PADDING + np.where(sides > sides.min(), padding, padding / 2)
        corners = np.clip((left - x, top - y, right + x, bottom + y), 0, (*image_size, *image_size))
        left, top, right, bottom = corners.astype(int).tolist()
        return cls(left, top, right, bottom, text_height)

    @classmethod
    def from_polygon(cls, polygon: np.ndarray, image_size: Sequence[int]) -> Region:
        return cls.from_box(get_bounds(polygon), image_size, get_thickness(polygon))

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def crop_image(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]


def merge_regions(regions: Iterable[Region]) -> list[Region]:
    """Join overlapping regions with text of similar height, where that adds little area."""
    merged: list[Region] = []
    for region in sorted(regions, key=lambda region: -region.area):
        while other := next((other for other in merged if _can_merge(region, other)), None):
            merged.remove(other)
            region = _compute_union(region, other)
        merged.append(region)
    return [region for region in merged if region.area]


def _compute_union(a: Region, b: Region) -> Region:
    corners = min(a.left, b.left), min(a.top, b.top), max(a.right, b.right), max(a.bottom, b.bottom)
    text_height = min(a.text_height or 0, b.text_height or 0)
    return Region(*corners, text_height or None)


def _can_merge(a: Region, b: Region) -> bool:
    if a.left > b.right or b.left > a.right or a.top > b.bottom or b.top > a.bottom:
        return False
    smaller, larger = sorted(region.text_height or TEXT_HEIGHT for region in (a, b))
    is_compact = _compute_union(a, b).area < (1 + _PADDING_RATIO) * (a.area + b.area)
    return is_compact and larger < MAX_HEIGHT_RATIO * smaller
