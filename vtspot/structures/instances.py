"""The text instances of one image."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from vtspot.ocr import RecognitionResult


@dataclass
class TextInstances:
    """Fields of equal length N, indexed together. A field that is not known is None.

    Attributes:
        polygons: Each (K, 2); see :mod:`vtspot.geometry`.
        scores: (N,) confidence that each is text.
        texts: Transcriptions, once they are recognized.
        text_scores: (N,) confidence in each transcription.
        embeddings: (N, D) appearance vectors, from spotters that have them.
        recognitions: The results that `texts` and `text_scores` come from, with their posteriors.
    """

    polygons: list[np.ndarray] = field(default_factory=list)
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    texts: list[str] | None = None
    text_scores: np.ndarray | None = None
    embeddings: np.ndarray | None = None
    recognitions: list[RecognitionResult] | None = None

    def __post_init__(self) -> None:
        lengths = {name: len(values) for name, values in self._get_fields().items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"fields differ in length: {lengths}")

    def __len__(self) -> int:
        return len(self.polygons)

    def __getitem__(self, selection: Sequence[int] | np.ndarray | slice) -> TextInstances:
        """Select by indices, a mask or a slice."""
        rows = np.arange(len(self))[selection]
        selected: dict = {
            name: values[rows] if isinstance(values, np.ndarray) else [values[i] for i in rows]
            for name, values in self._get_fields().items()
        }
        return TextInstances(**selected)

    def with_recognitions(self, recognitions: Sequence[RecognitionResult]) -> TextInstances:
        """Return a copy with the texts and text scores of one result for each instance."""
        return replace(
            self,
            texts=[result.text for result in recognitions],
            text_scores=np.array([result.score for result in recognitions], np.float32),
            recognitions=list(recognitions),
        )

    @staticmethod
    def concatenate(parts: Sequence[TextInstances]) -> TextInstances:
        """Join parts that know the same fields. Empty parts may know any."""
        known = [part._get_fields() for part in parts if len(part)] or [parts[-1]._get_fields()]
        joined: dict = {
            name: np.concatenate([one[name] for one in known])
            if isinstance(values, np.ndarray)
            else [value for one in known for value in one[name]]
            for name, values in known[0].items()
        }
        return TextInstances(**joined)

    def _get_fields(self) -> dict[str, Sequence | np.ndarray]:
        named = ((entry.name, getattr(self, entry.name)) for entry in fields(self))
        return {name: values for name, values in named if values is not None}
