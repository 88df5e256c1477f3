"""A DB text detector on an exported graph."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from vtspot.errors import InputError
from vtspot.geometry.polygons import as_polygon, get_thickness
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .db_postprocessing import extract_polygons
from .mosaic import pack_tiles
from .network import ExportedNetwork, load_sample_image
from .regions import TEXT_HEIGHT, Region

#: In a region that is downscaled for large text, lower polygons are too imprecise to keep.
_MIN_DOWNSCALED_HEIGHT = 16


@SPOTTERS.register_module()
class DBDetector(ExportedNetwork):
    """Maps a BGR image, or some regions of it, to the polygons of its text.

    Args:
        pixels: An image with more pixels is downscaled to as many. The default spares a 16:9
            frame the padding to a multiple of 32 rows.
        min_pixels: An image with fewer pixels is upscaled to as many, by a factor of 2 at most.
        min_score: The minimum mean probability of a text's kernel, in place of the network's own
            ``box_thresh``.
        network: The arguments of :class:`ExportedNetwork`.
    """

    supports_regions = True

    def __init__(
        self,
        pixels: int = 880_704,
        min_pixels: int = 220_000,
        min_score: float | None = None,
        **network: Any,
    ) -> None:
        super().__init__(**network)
        self.pixels, self.min_pixels = pixels, min_pixels
        with self.open_settings("DB detector") as (steps, decoding):
            mean, std = (np.array(steps["NormalizeImage"][key], "f") for key in ("mean", "std"))
            self.graph.normalisation = (255 * mean).tolist(), (255 * std).tolist()
            self.min_score = float(decoding["box_thresh"] if min_score is None else min_score)
            self.threshold = float(decoding["thresh"])
            self.unclip_ratio = float(decoding["unclip_ratio"])

    def __call__(self, image: np.ndarray, regions: Sequence[Region] | None = None) -> TextInstances:
        height, width = image.shape[:2]
        target_pixels = min(max(width * height, self.min_pixels), self.pixels)
        image_scale = min((target_pixels / (width * height)) ** 0.5, 2)
        regions = [Region(0, 0, width, height)] if regions is None else regions
        crops = [region.crop_image(image) for region in regions]
        # Text of a known height is scaled to what the network needs, and no further.
        scales = [
            min(TEXT_HEIGHT / one.text_height, max(image_scale, 1))
            if one.text_height
            else image_scale
            for one in regions
        ]
        tiles = [_resize_image(crop, scale) for crop, scale in zip(crops, scales)]
        mosaic, corners = pack_tiles(tiles)
        probability_map = self._compute_probability_map(mosaic)
        polygons, scores = [], []
        for region, crop, scale, tile, (left, top) in zip(regions, crops, scales, tiles, corners):
            tile_map = probability_map[top : top + tile.shape[0], left : left + tile.shape[1]]
            tile_polygons, tile_scores = extract_polygons(
                tile_map, self.threshold, self.min_score, self.unclip_ratio
            )
            zoom = np.divide(crop.shape[1::-1], tile.shape[1::-1])
            for polygon, score in zip(tile_polygons, tile_scores):
                if scale >= min(image_scale, 1) or get_thickness(polygon) >= _MIN_DOWNSCALED_HEIGHT:
                    polygons.append(as_polygon(polygon * zoom + region[:2]))
                    scores.append(score)
        return TextInstances(polygons, np.array(scores, np.float32))

    def get_samples(self) -> list[np.ndarray]:
        return [scene[None] for scene in np.vsplit(load_sample_image("scenes"), 6)]

    def _compute_probability_map(self, image: np.ndarray) -> np.ndarray:
        maps = self.graph(image[None])[0]  # (1, 1, h, w)
        if maps.ndim != 4:
            raise InputError(self.graph.path, "not the graph of a DB detector")
        is_strided = maps.shape[2:] != image.shape[:2]
        return cv2.resize(maps[0, 0], image.shape[1::-1]) if is_strided else maps[0, 0]


def _resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    while image.shape[0] > 2 * size[1] and image.shape[1] > 2 * size[0]:
        image = cv2.resize(image, None, fx=0.5, fy=0.5)  # Far faster than INTER_AREA in one step.
    return cv2.resize(image, size)
