"""A cheap random crop of an image, for detectors that label pixels."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from vtspot.registry import TRANSFORMS

from .frames import get_polygons, set_warped_image


@TRANSFORMS.register_module()
class RandomWindow(BaseTransform):
    """Scale, rotate and crop in one warp, which touches only the pixels that it keeps.

    All words keep their polygons, and those that the window cuts are not ignored.

    Args:
        side: Of the square window, in pixels.
        scales: The range of the scale, sampled log-uniformly.
        max_degrees: The largest rotation. Most are small.
        on_text: The probability that a window is centered near a word.
        blur: The probability of Gaussian blur.
    """

    def __init__(
        self,
        side: int = 256,
        scales: Sequence[float] = (0.5, 1.5),
        max_degrees: float = 20,
        on_text: float = 0.7,
        blur: float = 0.0,
    ) -> None:
        self.side, self.scales, self.max_degrees = side, scales, max_degrees
        self.on_text, self.blur = on_text, blur

    def transform(self, results: dict) -> dict:
        image, polygons = results["img"], get_polygons(results)
        size, scale = np.array(image.shape[1::-1]), np.exp(np.random.uniform(*np.log(self.scales)))
        radius = np.minimum(self.side / scale, size) / 2
        center = np.random.uniform(0, size)
        if polygons and np.random.rand() < self.on_text:
            word = polygons[np.random.randint(len(polygons))]
            center = word.mean(axis=0) + 0.7 * np.random.uniform(-radius, radius)
        center = np.clip(center, 0.9 * radius, size - 0.9 * radius)
        degrees = self.max_degrees * np.random.uniform(-1, 1) ** 3
        matrix = cv2.getRotationMatrix2D(center.tolist(), degrees, scale)
        matrix[:, 2] += self.side / 2 - center
        window = cv2.warpAffine(image, matrix, (self.side, self.side), borderValue=(128,) * 3)
        if np.random.rand() < self.blur:
            window = cv2.GaussianBlur(window, (0, 0), np.random.uniform(0.5, 1.4))
        # OpenCV counts from the first pixel's center, and polygons from its corner.
        matrix[:, 2] += 0.5 - matrix[:, :2] @ [0.5, 0.5]
        set_warped_image(results, window, matrix)
        return results
