"""Transforms that occlude words, or mark those that are not legible."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import get_thicknesses, rectangle
from vtspot.registry import TRANSFORMS

from .frames import get_frames, get_polygons, select_instances


@TRANSFORMS.register_module()
class FilterWords(BaseTransform):
    """After :class:`RandomWindow`, drop the words outside the image, and ignore illegible ones.

    Args:
        min_visible_ratio: A word with a smaller fraction of its area in the image is ignored.
        min_height: A word with smaller characters, in pixels, is ignored.
    """

    def __init__(self, min_visible_ratio: float = 0.95, min_height: float = 6) -> None:
        self.min_visible_ratio, self.min_height = min_visible_ratio, min_height

    def transform(self, results: dict) -> dict:
        if polygons := get_polygons(results):
            height, width = results["img"].shape[:2]
            visible_ratios = Overlap(polygons, [rectangle(0, 0, width, height)]).iof_first[:, 0]
            is_cut = visible_ratios < self.min_visible_ratio
            is_small = get_thicknesses(polygons) < self.min_height
            results["gt_ignored"] = results["gt_ignored"] | is_cut | is_small
            select_instances(results, visible_ratios > 0)
        return results


@TRANSFORMS.register_module()
class ClipOcclusion(BaseTransform):
    """Move a textured ellipse across a clip, so that tracks end and begin within the image.

    Args:
        prob: The probability that a clip has an occluder.
        radii: The range of its semi-axes, in pixels.
        max_speed: In pixels per frame, along each axis.
        ignore_ratio, drop_ratio: A word with more of its area occluded is ignored, or dropped.
    """

    def __init__(
        self,
        prob: float = 0.5,
        radii: Sequence[int] = (20, 150),
        max_speed: float = 30,
        ignore_ratio: float = 0.15,
        drop_ratio: float = 0.75,
    ) -> None:
        self.prob, self.radii, self.max_speed = prob, radii, max_speed
        self.ignore_ratio, self.drop_ratio = ignore_ratio, drop_ratio

    def transform(self, results: dict) -> dict:
        if np.random.rand() >= self.prob:
            return results
        frames = get_frames(results)
        size = frames[0]["img"].shape[1::-1]
        # A negative of the image, too coarse to show its text.
        coarse = cv2.resize(frames[0]["img"], (24, 24), interpolation=cv2.INTER_AREA)
        texture = cv2.resize(255 - coarse[::-1], size)
        radii = np.random.randint(self.radii[0], self.radii[1] + 1, 2).tolist()
        ellipse = cv2.ellipse2Poly((0, 0), radii, np.random.randint(180), 0, 350, 10)
        start = np.random.uniform(0, size)
        velocity = np.random.uniform(-self.max_speed, self.max_speed, 2)
        for index, frame in enumerate(frames):
            occluder = (ellipse + start + index * velocity).astype(np.int32)
            mask = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), occluder, 1)
            frame["img"] = cv2.copyTo(texture, mask, frame["img"].copy())
            if polygons := get_polygons(frame):
                ratios = Overlap(polygons, [occluder.astype(np.float32)]).iof_first[:, 0]
                frame["gt_ignored"] = frame["gt_ignored"] | (ratios > self.ignore_ratio)
                select_instances(frame, ratios <= self.drop_ratio)
        return results
