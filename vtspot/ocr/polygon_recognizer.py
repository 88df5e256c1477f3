"""Recognizing given polygons of an image."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vtspot.geometry.polygons import expand_polygon, get_thickness
from vtspot.registry import SPOTTERS

from .crops import crop_polygon
from .recognition import RecognitionResult

#: The largest fraction of a polygon's height that `padding` may add.
_MAX_PADDING_RATIO = 0.2


class PolygonRecognizer:
    """Maps a BGR image and polygons to a :class:`RecognitionResult` for each.

    Args:
        recognizer: Config of a callable from BGR crops to a :class:`RecognitionResult` each.
        shrink_ratio: The fraction of their height by which the detector's polygons
            are too large. :meth:`shrink_polygon` removes that margin, and crops get it back.
        end_padding: A further fraction of the height that crops get at each end.
        padding: Pixels that shrinking leaves, since small text is detected tightly.
    """

    def __init__(
        self,
        recognizer: Mapping[str, Any],
        shrink_ratio: float = 0.0,
        end_padding: float = 0.0,
        padding: float = 0.0,
    ) -> None:
        self.recognizer = SPOTTERS.build(recognizer)
        self.shrink_ratio, self.end_padding, self.padding = shrink_ratio, end_padding, padding

    def __call__(
        self, image: np.ndarray, polygons: Sequence[np.ndarray]
    ) -> list[RecognitionResult]:
        crops = [crop_polygon(image, self.pad_polygon(polygon)) for polygon in polygons]
        return self.recognizer(crops)

    def shrink_polygon(self, detected: np.ndarray) -> np.ndarray:
        """Return the polygon to report for one that the detector gave."""
        return expand_polygon(detected, self._get_padding_ratio(detected) - self.shrink_ratio)

    def pad_polygon(self, polygon: np.ndarray) -> np.ndarray:
        """Return the polygon to crop for one that :meth:`shrink_polygon` gave."""
        ratio = (self.shrink_ratio - self._get_padding_ratio(polygon)) / (1 - 2 * self.shrink_ratio)
        min_ratio = self.shrink_ratio - _MAX_PADDING_RATIO
        return expand_polygon(
            polygon, max(ratio, min_ratio / (1 - 2 * min_ratio)), self.end_padding
        )

    def _get_padding_ratio(self, polygon: np.ndarray) -> float:
        return min(self.padding / max(get_thickness(polygon), 1), _MAX_PADDING_RATIO)
