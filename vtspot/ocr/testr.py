"""From TESTR's queries to text instances, for the torch model and the exported one alike."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from vtspot.geometry.control_points import from_bezier
from vtspot.geometry.polygons import get_text_size
from vtspot.registry import SPOTTERS
from vtspot.structures import TextInstances

from .alphabet import Alphabet
from .end_to_end import CropRecognition, resize_image
from .exports import open_export
from .spotter import ImageSpotter

BEZIER_ENDS = [0, 3, 4, 7]


@dataclass(eq=False)
class ControlPointSpotter(ImageSpotter):
    """Runs a network that gives each of Q queries a polygon and a text.

    Attributes:
        network: From BGR pixels to scores (Q,), control points (Q, N, 2) from 0 to 1, character
            probabilities (Q, M, classes) and embeddings (Q, D).
        characters: The alphabet.
        bezier: The control points are those of two curves, not vertices.
        merge_repeats: The characters were trained with CTC.
        short_side, max_size, size_multiple: The size that images are given to the network at.
        score_threshold: The minimum score of a query that is reported.
        level: Whether the model was trained on each ``word`` or each ``line``.
        crop_recognizer: The config of a recognizer whose texts replace the network's.
    """

    network: Callable[[np.ndarray], Sequence[np.ndarray]]
    characters: str
    bezier: bool
    merge_repeats: bool
    short_side: int
    max_size: int
    score_threshold: float
    level: str = "word"
    size_multiple: int = 1
    crop_recognizer: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        self._recognize_crops = CropRecognition(self.crop_recognizer)

    def detect(self, image: np.ndarray) -> TextInstances:
        pixels = resize_image(image, self.short_side, self.max_size, self.size_multiple)
        instances, _ = self.decode(self.network(pixels), image.shape[:2])
        return self._recognize_crops(image, instances)

    def decode(
        self, outputs: Sequence[np.ndarray], image_size: Sequence[int]
    ) -> tuple[TextInstances, list[np.ndarray]]:
        """Return the instances in an image of this height and width, and their probabilities."""
        kept = outputs[0] >= self.score_threshold
        scores, points, probabilities, embeddings = (output[kept] for output in outputs)
        if self.bezier:
            points[:, BEZIER_ENDS] = points[:, BEZIER_ENDS].clip(0, 1)
            points = from_bezier(points)
        alphabet = Alphabet(self.characters)
        words = [alphabet.decode(word, self.merge_repeats) for word in probabilities]
        instances = TextInstances(
            polygons=list(points * np.array(image_size[::-1], np.float32)),
            scores=scores,
            texts=[word.text for word in words],
            text_scores=np.array([word.score for word in words], np.float32),
            embeddings=embeddings,
        )
        # A crop recognizer has no limit on a text's length.
        if not self.crop_recognizer:
            self._warn_of_long_texts(instances, step_count=probabilities.shape[1])
        return instances, [word.probabilities for word in words]

    def _warn_of_long_texts(self, instances: TextInstances, step_count: int) -> None:
        if self.merge_repeats:
            # CTC needs about two steps for each height of text, which is two characters.
            sizes = map(get_text_size, instances.polygons)
            if any(length > step_count / 2 * height for length, height in sizes):
                message = f"a text is too long for the reader's {step_count} bins, and may be cut"
                warnings.warn(message, stacklevel=1)
        elif step_count in map(len, instances.texts or []):
            message = f"a text has the model's max_length={step_count}, and may be cut"
            warnings.warn(message, stacklevel=1)


@SPOTTERS.register_module()
class ExportedTESTR(ControlPointSpotter):
    """TESTR from the directory that tools/export.py wrote. `overrides` replace its settings."""

    def __init__(self, weights: str | PathLike | None = None, **overrides: Any) -> None:
        settings, [graph] = open_export(weights, "TESTR", "testr")
        super().__init__(graph, **{**settings, **overrides})
