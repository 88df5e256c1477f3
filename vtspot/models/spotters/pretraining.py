"""Pre-training on images for the components that precede the nano models' decoders."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from vtspot.models.layers.polygons import get_text_heights, pool_polygons
from vtspot.models.losses.set_loss import normalize_losses
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.alphabet import Alphabet
from vtspot.ocr.testr import ControlPointSpotter
from vtspot.registry import MODELS

from .base import DeformableSpotter, copy_to_arrays
from .testr import set_predictions


@MODELS.register_module()
class OutlinePretrainer(DeformableSpotter):
    """Learns to propose polygons, and to recognize the text in ground-truth ones.

    For validation it recognizes the text in its proposals.

    Args:
        guidance: :class:`PeakProposals`.
        reader: A :class:`ConvDecoder`.
        dict_file: The alphabet.
        text_loss: On the reader's logits.
        jitter: Ground-truth polygons get Gaussian noise of this fraction of their height.
        base_options: See :class:`DeformableSpotter`. `test_cfg` is that of :class:`TESTR`.
    """

    def __init__(
        self,
        guidance: dict,
        reader: dict,
        dict_file: str,
        text_loss: dict,
        jitter: float = 0.07,
        **base_options: Any,
    ) -> None:
        super().__init__(**base_options)
        self.guidance = self.build_component(guidance)
        self.alphabet, self.jitter = Alphabet.from_file(dict_file), jitter
        sizes = {"channels": self.sizes.embed_dims, "alphabet": self.alphabet}
        self.reader = MODELS.build(reader, default_args=sizes)
        self.text_loss = MODELS.build(text_loss)
        self.target_builders = list(self.guidance.target_builders)

    def loss(self, images: Tensor, samples: Sequence) -> dict[str, Tensor]:
        targets = [self.get_targets(sample) for sample in samples]
        memory = self.encode_batch(images, samples)
        polygons = pad_sequence(self.guidance.get_gt_polygons(memory, targets), batch_first=True)
        noise = torch.randn_like(polygons) + torch.randn_like(polygons[:, :, :1])
        polygons = polygons + self.jitter * get_text_heights(polygons) * noise
        features = pool_polygons(memory.finest_input, polygons, self.reader.bins)
        max_count = polygons.shape[1]
        texts = [text for gt in targets for text in (gt.texts + [""] * max_count)[:max_count]]
        legible, words = self.text_loss.encode_texts(texts, self.alphabet, self.reader.steps)
        features = features[copy_to_device(legible, features.device).long()]
        losses = self.guidance.loss(memory, targets)
        losses["loss_text"] = self.text_loss(self.reader(features, words), words)
        return normalize_losses([losses], targets)

    def tensor(self, images: Tensor, samples: Sequence | None = None) -> tuple[Tensor, ...]:
        """Return the proposals' scores, normalized polygons, character probabilities and tokens."""
        memory = self.encode_batch(images, samples)
        features, logits, polygons = self.guidance(memory)
        pooled = pool_polygons(memory.finest_input, polygons, self.reader.bins)
        probabilities = self.reader(pooled).float().softmax(2).unflatten(0, logits.shape)
        points = polygons / memory.valid_sizes[:, None, None]
        return logits.sigmoid(), points, probabilities, features

    def predict(self, images: Tensor, samples: Sequence) -> Sequence:
        with self.enter_inference():
            outputs = copy_to_arrays(self.tensor(images, samples))
        decoder = ControlPointSpotter(
            lambda pixels: outputs,
            characters=self.alphabet.characters,
            bezier=False,
            merge_repeats=self.text_loss.merge_repeats,
            **self.test_cfg,
        )
        set_predictions(samples, outputs, decoder)
        return samples
