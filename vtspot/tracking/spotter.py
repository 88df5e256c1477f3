"""The contracts of a video spotter and of a tracker."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from vtspot.ocr import ImageSpotter
from vtspot.registry import SPOTTERS
from vtspot.structures import Frame, Track

#: A polygon that moves by no more pixels than this keeps its span.
SPAN_TOLERANCE = 0.5


class VideoSpotter(ABC):
    """Turns a stream of frames into tracks."""

    @abstractmethod
    def reset(self) -> None:
        """Start a new video."""

    @abstractmethod
    def update(self, frame: Frame) -> list[Track]:
        """Take the next frame, and return the tracks that are now known to have ended."""

    @abstractmethod
    def finish(self) -> list[Track]:
        """End the video, and return the tracks that were still open."""

    def get_active_tracks(self) -> list[Track]:
        """Return snapshots of the tracks in view in the last frame, each with one span."""
        return []

    def get_notes(self) -> list[str]:
        """Return what the user should know about the last video, such as why it gave nothing."""
        return []

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Track]:
        self.reset()
        for frame in frames:
            yield from self.update(frame)
        yield from self.finish()


class Tracker(VideoSpotter):
    """A video spotter that links the detections of an image spotter: a config's ``tracking``.

    Args:
        spotter: The image spotter, or its config.
        level: Track each ``line`` or each ``word``.
        every_frame: The user wants all text detected and recognized in every frame.
    """

    def __init__(
        self,
        spotter: ImageSpotter | Mapping[str, Any],
        level: str = "line",
        every_frame: bool = False,
    ) -> None:
        self.spotter: ImageSpotter = (
            SPOTTERS.build(spotter) if isinstance(spotter, Mapping) else spotter
        )
        self.level, self.every_frame = level, every_frame

    def reset(self) -> None:
        for refiner in self.spotter.refiners:
            refiner.reset()

    def get_notes(self) -> list[str]:
        return [note for refiner in self.spotter.refiners for note in refiner.get_notes()]
