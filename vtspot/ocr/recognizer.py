"""A CTC text recognizer on an exported graph."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import Any

import cv2
import numpy as np

from vtspot import PACKAGE_ROOT
from vtspot.errors import InputError
from vtspot.registry import SPOTTERS

from .ctc import CTCPosterior
from .mosaic import round_up
from .network import ExportedNetwork, load_sample_image
from .recognition import CONFIDENT_SCORE, RecognitionResult, decode_posteriors
from .text_prior import TextPrior

#: Crops with a lower standard deviation are skipped: the network returns false positives on them.
_MIN_STD = 0.5
#: Crops with a larger aspect ratio are squeezed, to bound the memory.
_MAX_ASPECT_RATIO = 100
#: Factors on the odds of the classes that recognizers delete far more often than they insert.
_CLASS_ODDS = {" ": 4, "♪": 30}
#: With more characters for each time step, a network drops some. The crop is then stretched.
_MAX_DENSITY, _DENSE_STRETCH = 0.45, 1.6
_GPU_BATCH_SIZE = 32


@SPOTTERS.register_module()
class CTCRecognizer(ExportedNetwork):
    """Maps upright BGR crops to a :class:`RecognitionResult` each.

    Args:
        words: The word list of :class:`TextPrior`, by an absolute path or one in the package's
            weights.
        stretches: Factors on a crop's width, tried in turn while the confidence is low.
        network: See :class:`ExportedNetwork`.
    """

    def __init__(
        self,
        words: str | None = None,
        stretches: Sequence[float] = (1.0,),
        **network: Any,
    ) -> None:
        super().__init__(**network)
        self.stretches = stretches
        self.prior = TextPrior(PACKAGE_ROOT / "weights" / words if words else None)
        with self.open_settings("CTC recognizer") as (steps, decoding):
            self.channels, self.height, _ = map(int, steps["RecResizeImg"]["image_shape"])
            self.alphabet = ["", *decoding["character_dict"], " "]

    def __call__(self, crops: Sequence[np.ndarray]) -> list[RecognitionResult]:
        results = [RecognitionResult("", 0.0) for _ in crops]
        indices = [i for i, crop in enumerate(crops) if cv2.meanStdDev(crop)[1].max() >= _MIN_STD]
        posteriors = self._compute_posteriors([crops[i] for i in indices], self.stretches[0])
        for index, posterior in zip(indices, posteriors):
            results[index] = self._recognize_crop(crops[index], posterior)
        return results

    def get_samples(self) -> list[np.ndarray]:
        return [self._build_batch(row, 1)[0] for row in np.vsplit(load_sample_image("words"), 8)]

    def _recognize_crop(self, crop: np.ndarray, first_view: CTCPosterior) -> RecognitionResult:
        """Decode `first_view`, and add the views of further stretches while the score is low."""
        posteriors = [first_view]
        for index, stretch in enumerate(self.stretches):
            if index:
                posteriors += self._compute_posteriors([crop], stretch)
            result = decode_posteriors(posteriors, self.prior)
            # Of several views of a logo, one will look like a character or two.
            if result.score > CONFIDENT_SCORE or len(result.text) <= 2:
                return result
        density = len(result.text) / max(len(view.probabilities) for view in posteriors)
        if density > _MAX_DENSITY:
            wider = self._compute_posteriors([crop], _DENSE_STRETCH)
            return max(result, decode_posteriors(wider, self.prior), key=lambda one: one.score)
        return result

    def _compute_posteriors(
        self, crops: Sequence[np.ndarray], stretch: float
    ) -> list[CTCPosterior]:
        """Run the network. On a GPU, crops of equal padded width share a batch."""
        inputs = [self._build_batch(crop, stretch) for crop in crops]
        indices_by_width = defaultdict(list)
        for index, (batch, _) in enumerate(inputs):
            indices_by_width[batch.shape[-1]].append(index)
        # On a CPU a batch is no faster, and each batch size needs its own kernels.
        batch_size = 1 if self.graph.device == "cpu" else _GPU_BATCH_SIZE
        posteriors = {}
        for padded_width, group in indices_by_width.items():
            for indices in batched(group, batch_size, strict=False):
                outputs = self.graph(np.concatenate([inputs[i][0] for i in indices]))[0]
                for index, probabilities in zip(indices, outputs):
                    step_count = math.ceil(len(probabilities) * inputs[index][1] / padded_width)
                    posteriors[index] = self._build_posterior(probabilities[:step_count])
        return [posteriors[index] for index in range(len(crops))]

    def _build_posterior(self, probabilities: np.ndarray) -> CTCPosterior:
        """Return the posterior of one crop's network output (T, classes)."""
        if probabilities.shape[1:] != (len(self.alphabet),):
            cause = f"its output has shape {probabilities.shape[1:]}, but its settings list"
            raise InputError(self.graph.path, f"{cause} {len(self.alphabet)} classes")
        posterior = CTCPosterior.from_dense(probabilities, self.alphabet)
        return posterior.scale_odds(np.array([_CLASS_ODDS.get(c, 1) for c in posterior.characters]))

    def _build_batch(self, crop: np.ndarray, stretch: float) -> tuple[np.ndarray, int]:
        """Return the network's input (1, C, H, W), and the width of the crop in it."""
        aspect_ratio = min(stretch * crop.shape[1] / crop.shape[0], _MAX_ASPECT_RATIO)
        width = max(round(aspect_ratio * self.height), 1)
        method = cv2.INTER_AREA if crop.shape[0] > self.height else cv2.INTER_LINEAR
        crop = cv2.resize(crop, (width, self.height), interpolation=method)
        crop = crop if self.channels == 3 else cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)[..., None]
        # Eight widths in each octave, since the runtime prepares kernels for each input shape.
        step = 2 ** max(width.bit_length() - 4, 4)
        padded_width = round_up(max(width, self.height), step)
        batch = np.zeros((1, self.channels, self.height, padded_width), np.float32)
        batch[0, :, :, :width] = crop.transpose(2, 0, 1) / np.float32(255 / 2) - 1
        return batch, width
