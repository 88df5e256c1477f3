"""Transforms that change colors and leave the text where it is."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from vtspot.registry import TRANSFORMS

from .frames import get_frames

_LUMA_WEIGHTS = np.array([0.114, 0.587, 0.299])  # Of blue, green and red.


@TRANSFORMS.register_module()
class ClipColorJitter(BaseTransform):
    """Change colors by one matrix for the whole clip, in a single pass over each frame.

    `brightness`, `contrast` and `saturation` are scaled by up to that fraction either way. `hue`
    rotates by up to that fraction of a full circle.
    """

    def __init__(
        self,
        brightness: float = 0.2,
        contrast: float = 0.2,
        saturation: float = 0.4,
        hue: float = 0.05,
    ) -> None:
        self.limits = np.array([brightness, contrast, saturation, hue])

    def transform(self, results: dict) -> dict:
        frames = get_frames(results)
        change = np.random.uniform(-self.limits, self.limits)
        brightness, contrast, saturation = np.maximum(1 + change[:3], 0)
        # Hue is the angle around the gray diagonal of the color cube.
        rotation = cv2.Rodrigues(np.full(3, 2 * np.pi * change[3] / np.sqrt(3)))[0]
        mix = contrast * (saturation * np.eye(3) + (1 - saturation) * _LUMA_WEIGHTS) @ rotation
        offset = (1 - contrast) * _LUMA_WEIGHTS @ cv2.mean(frames[0]["img"])[:3]
        matrix = brightness * np.column_stack([mix, np.full(3, offset)])
        for frame in frames:
            frame["img"] = cv2.transform(frame["img"], matrix)
        return results
