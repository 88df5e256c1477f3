"""Frames that a Python program hands over."""

from collections.abc import Iterable, Iterator
from itertools import chain, count
from math import inf

import cv2
import numpy as np

from vtspot.errors import UsageError
from vtspot.structures import DEFAULT_FRAME_RATE, Frame, SourceInfo

from .source import FrameSource

_TO_BGR = {(): cv2.COLOR_GRAY2BGR, (1,): cv2.COLOR_GRAY2BGR, (4,): cv2.COLOR_BGRA2BGR}


def _is_image(array: object) -> bool:
    return isinstance(array, np.ndarray) and array.ndim > 1 and array.shape[2:] in (*_TO_BGR, (3,))


def convert_to_bgr(image: np.ndarray, index: int) -> np.ndarray:
    """Return a BGR copy of a uint8 image. `index` names the frame in the error message."""
    if not _is_image(image) or image.dtype != np.uint8 or image.size == 0:
        given = (
            f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else repr(image)[:40]
        )
        raise UsageError(f"frame {index} must be a uint8 BGR array (H, W, 3), not {given}")
    # A copy, since cameras reuse one buffer and the tracker keeps earlier frames.
    return (
        image.copy() if image.shape[2:] == (3,) else cv2.cvtColor(image, _TO_BGR[image.shape[2:]])
    )


class ArraySource(FrameSource):
    """One BGR or grey image, an array (N, H, W, 3), or any iterable of images."""

    def __init__(
        self,
        images: Iterable[np.ndarray],
        start: float | None,
        end: float | None,
        frame_rate: float | None = None,
    ) -> None:
        self.frame_rate = DEFAULT_FRAME_RATE if frame_rate is None else frame_rate
        if not 0 < self.frame_rate < inf:
            raise UsageError(f"frame_rate is {frame_rate}, but must be a positive number")
        if not isinstance(images, Iterable):
            raise UsageError(f"a source is a path or uint8 arrays, not {type(images).__name__}")
        rest = map(
            convert_to_bgr, np.asarray(images)[None] if _is_image(images) else images, count()
        )
        first = next(rest, None)
        if first is None:
            raise UsageError("no frames were given")
        super().__init__(SourceInfo("", first.shape[1], first.shape[0]), start, end)
        self._images = chain([first], rest)

    def _read_frames(self) -> Iterator[Frame]:
        for index, image in enumerate(self._images):
            if image.shape[:2] != (self.info.height, self.info.width):
                raise UsageError(f"frame {index} differs in size from the first")
            yield Frame(index, index / self.frame_rate, (index + 1) / self.frame_rate, image)
