"""Packing several parts of a frame into one mosaic, so that a network is called once."""

from collections.abc import Sequence

import cv2
import numpy as np

#: A network's sides must be multiples of this.
STRIDE = 32
_GUTTER = 8
_MIN_WIDTH = 128
#: A lone tile with more pixels than this gets a mosaic that fits it closely.
_LARGE_TILE_PIXELS = 200_000


def round_up(size: float, step: int = STRIDE) -> int:
    return -int(-size // step) * step


def pack_tiles(tiles: Sequence[np.ndarray]) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Lay BGR tiles out. Return the mosaic, and each tile's left and top in it."""
    sizes = [tile.shape[:2] for tile in tiles]
    if len(tiles) == 1 and tiles[0].size > 3 * _LARGE_TILE_PIXELS:
        rows, columns = (round_up(side) - side for side in sizes[0])
        margins = rows // 2, rows - rows // 2, 0, columns
        return cv2.copyMakeBorder(tiles[0], *margins, cv2.BORDER_REPLICATE), [(0, rows // 2)]
    # Each new shape costs the runtime time and megabytes, so all but whole frames share a few.
    widest = max(width for _, width in sizes)
    min_width = _MIN_WIDTH if widest <= _MIN_WIDTH else round_up(widest, 2 * _MIN_WIDTH)
    layouts = [(width, *_place_tiles(sizes, width)) for width in (min_width, 2 * min_width)]
    width, used, corners = min(layouts, key=lambda layout: layout[0] * _round_height(layout[1]))
    height = _round_height(used)
    corners = [(left, top + (height - used) // 2) for left, top in corners]
    mosaic = np.full((height, width, 3), 128, np.uint8)
    # A tile on a plain background is a false positive, so its border is replicated and blurred.
    for margin in (2 * STRIDE, _GUTTER // 2):
        for tile, (left, top) in zip(tiles, corners):
            part = mosaic[max(top - margin, 0) :, max(left - margin, 0) :]
            above, before = min(margin, top), min(margin, left)
            padded = cv2.copyMakeBorder(tile, above, margin, before, margin, cv2.BORDER_REPLICATE)
            part[: padded.shape[0], : padded.shape[1]] = padded[: part.shape[0], : part.shape[1]]
    mosaic = cv2.blur(mosaic, (_GUTTER + 1, _GUTTER + 1))
    for tile, (left, top) in zip(tiles, corners):
        mosaic[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    return mosaic, corners


def _round_height(size: float) -> int:
    """Round up to 64, 128, 192, 256, 384 and so on."""
    return round_up(size, max(2 * STRIDE, 2 ** (int(size).bit_length() - 2)))


def _place_tiles(sizes: Sequence[tuple[int, ...]], width: int) -> tuple[int, list[tuple[int, int]]]:
    """Place each tile, tallest first, as high up as it goes. Return the height and the corners."""
    skyline = np.zeros((1, width // _GUTTER + 1), np.float32)
    corners = [(0, 0)] * len(sizes)
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][0]):
        columns = -(-sizes[index][1] // _GUTTER) + 1
        tops = cv2.dilate(skyline, np.ones((1, columns), np.uint8), anchor=(0, 0))[0]
        left = int(tops[: len(tops) - columns + 1].argmin())
        corners[index] = (left * _GUTTER, int(tops[left]))
        skyline[0, left : left + columns] = tops[left] + sizes[index][0] + _GUTTER
    return int(skyline.max()) - _GUTTER, corners
