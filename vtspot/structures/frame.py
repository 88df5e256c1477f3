"""One frame of a video, and when it is shown."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

#: Frames per second of a source that has no timestamps.
DEFAULT_FRAME_RATE = 25


class Frame:
    """A frame as a player shows it: upright, with square pixels.

    Pixels can be given as functions, so that a frame which no model sees is never converted.

    Args:
        index: Position in the video, from 0.
        start: Presentation time in seconds.
        end: When the next frame replaces it.
        image: BGR pixels (H, W, 3).
        planes: Returns :meth:`planes`, where the source has them more cheaply than `image`.
        timed: False if the source has no timestamps, so that the frame's duration is unknown.
    """

    def __init__(
        self,
        index: int,
        start: float,
        end: float,
        image: np.ndarray | Callable[[], np.ndarray],
        planes: Callable[[], Sequence[np.ndarray]] | None = None,
        timed: bool = True,
    ) -> None:
        self.index = index
        self.start = start
        self.end = end
        self.timed = timed
        self._image = image
        self._planes: Callable[[], Sequence[np.ndarray]] | Sequence[np.ndarray] | None = planes

    @property
    def image(self) -> np.ndarray:
        if callable(self._image):
            self._image = self._image()
        return self._image

    @property
    def luma(self) -> np.ndarray:
        """The uint8 luma plane (H, W). For most video it is the decoder's buffer: do not write."""
        return self.planes()[0]

    def planes(self) -> Sequence[np.ndarray]:
        """Return the luma plane (H, W), then two chroma planes of half that size, rounded up."""
        if callable(self._planes):
            self._planes = self._planes()
        elif self._planes is None:
            _, *chroma = cv2.split(cv2.cvtColor(cv2.pyrDown(self.image), cv2.COLOR_BGR2YCrCb))
            self._planes = cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY), *chroma
        return self._planes

    def crop_region(self, left: int, top: int, right: int, bottom: int) -> Frame:
        def crop_planes() -> list[np.ndarray]:
            luma, *chroma = self.planes()
            rows, columns = (bottom - top + 1) // 2, (right - left + 1) // 2
            parts = [plane[top // 2 :, left // 2 :][:rows, :columns] for plane in chroma]
            # Copies, as a view would keep the whole frame in memory.
            return [part.copy() for part in (luma[top:bottom, left:right], *parts)]

        def crop_image() -> np.ndarray:
            return self.image[top:bottom, left:right]

        return Frame(self.index, self.start, self.end, crop_image, crop_planes, self.timed)
