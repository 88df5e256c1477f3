"""The steps around an end-to-end network that TESTR and TransDETR share."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from vtspot.structures import TextInstances

from .polygon_recognizer import PolygonRecognizer


def resize_image(
    image: np.ndarray, short_side: int, max_size: int, multiple: int = 1
) -> np.ndarray:
    """Resize so that the short side is `short_side`, or else the long side is `max_size`.

    Both sides are then rounded to a `multiple`.
    """
    size = np.array(image.shape[1::-1])
    scale = min(short_side / size.min(), max_size / size.max())
    target_size = np.maximum(size * scale / multiple + 0.5, 1).astype(int) * multiple
    # Below half size, bilinear sampling would skip pixels and break thin strokes.
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return cv2.resize(image, tuple(target_size), interpolation=method)


class CropRecognition:
    """Replaces the texts of a model's instances by those that `recognizer` gives for their crops.

    Args:
        recognizer: The config of a crop recognizer. With None, the model's own texts stay.
    """

    def __init__(self, recognizer: Mapping[str, Any] | None) -> None:
        self.recognizer = PolygonRecognizer(recognizer) if recognizer else None

    def __call__(self, image: np.ndarray, instances: TextInstances) -> TextInstances:
        if self.recognizer is None:
            return instances
        return instances.with_recognitions(self.recognizer(image, instances.polygons))
