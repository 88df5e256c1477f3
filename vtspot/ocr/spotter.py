"""The contract of an image spotter."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from vtspot.structures import TextInstances

from .lines import join_words, split_lines
from .regions import Region

if TYPE_CHECKING:
    from .refiners import Refiner

#: Stands in a transcription for a character that the recognizer sees but has no class for.
UNREADABLE = "\ufffd"


@dataclass(frozen=True)
class InferenceRequest:
    """The text that is needed from an image. A spotter may return more.

    Attributes:
        full_frame: Detect in the whole image.
        regions: Detect in these parts.
        polygons: Recognize these whether they are detected or not. The keys are the caller's.
        known_polygons: Detections that these cover need no recognition.
    """

    full_frame: bool = False
    regions: Sequence[Region] = ()
    polygons: Mapping[int, np.ndarray] = field(default_factory=dict)
    known_polygons: Sequence[np.ndarray] = ()

    def __bool__(self) -> bool:
        return bool(self.full_frame or self.regions or self.polygons)


class ImageSpotter(ABC):
    """Detects and recognizes the text in a BGR image (H, W, 3).

    An end-to-end model implements :meth:`detect` alone. One that can do less work for a part of
    an image overrides :meth:`spot_regions`.
    """

    #: What :meth:`detect` returns: each ``word`` or each ``line``.
    level = "word"
    #: Optional passes, which may have notes on a video.
    refiners: Sequence[Refiner] = ()

    @abstractmethod
    def detect(self, image: np.ndarray) -> TextInstances:
        """Detect text. A model that recognizes in the same pass fills in the texts as well."""

    def recognize(self, image: np.ndarray, instances: TextInstances) -> TextInstances:
        """Return the same instances, in the same order, with their texts."""
        return instances

    def compute_log_prior(self, text: str) -> float:
        """Return the log prior that the recognizer decodes with, up to a constant."""
        return 0.0

    def spot_regions(
        self, image: np.ndarray, request: InferenceRequest, level: str
    ) -> TextInstances:
        """Return the requested text, with one instance for each ``word`` or ``line``."""
        instances = self.recognize(image, self.detect(image))
        if level == "line":
            return join_words(instances)
        return split_lines(instances) if self.level == "line" else instances

    def spot_image(self, image: np.ndarray, level: str | None = None) -> TextInstances:
        """Return all text, by default at the model's own `level`."""
        return self.spot_regions(image, InferenceRequest(full_frame=True), level or self.level)

    def __call__(self, image: np.ndarray) -> TextInstances:
        return self.spot_image(image)
