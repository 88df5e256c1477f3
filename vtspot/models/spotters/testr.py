"""TESTR: Text Spotting Transformers (Zhang, Su, Tripathi and Tu, CVPR 2022)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.structures import InstanceData
from torch import Tensor

from vtspot.datasets.targets import ControlPointTargets
from vtspot.models.heads.dual_decoder import CompositeQueries
from vtspot.models.heads.guidance import Guidance
from vtspot.models.losses.set_loss import (
    UNMATCHED,
    merge_layer_losses,
    normalize_losses,
    prefix_losses,
)
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.exports import write_settings
from vtspot.ocr.testr import ControlPointSpotter
from vtspot.registry import MODELS

from .base import DeformableSpotter, copy_to_arrays, to_pred_instances
from .onnx import make_example_image, write_graph


@MODELS.register_module()
class TESTR(DeformableSpotter):
    """Detects and recognizes curved text in one pass, with no cropping.

    Args:
        guidance: Proposes the boxes that guide the queries.
        decoder: Decodes each query into control points and characters.
        proposal_loss: Passed to `guidance`.
        outline_loss: The :class:`SetLoss` on the control points.
        text_loss: On the characters of the queries that `outline_loss` matched.
        base_options: See :class:`DeformableSpotter`. `test_cfg` has the size, the threshold and
            the level of :class:`ControlPointSpotter`.
    """

    def __init__(
        self,
        guidance: dict,
        decoder: dict,
        proposal_loss: dict | None,
        outline_loss: dict,
        text_loss: dict,
        **base_options: Any,
    ) -> None:
        super().__init__(**base_options)
        self.guidance = self.build_component(guidance, proposal_loss=proposal_loss)
        self.decoder = self.build_component(decoder)
        self.outline_loss = MODELS.build(outline_loss)
        self.text_loss = MODELS.build(text_loss)
        point_targets = ControlPointTargets(self.decoder.num_points, self.decoder.bezier)
        self.target_builders = [point_targets, *self.guidance.target_builders]
        self.build_spotter()  # Rejects an unknown key in `test_cfg` before training starts.

    def tensor(
        self, images: Tensor, samples: Sequence | None = None
    ) -> tuple[Guidance, list[CompositeQueries]]:
        """Return the proposals and each decoder layer's outputs for images (B, 3, H, W)."""
        memory = self.encode_batch(images, samples)
        proposals = self.guidance(memory)
        return proposals, self.decoder(memory, proposals)

    def loss(self, images: Tensor, samples: Sequence) -> dict[str, Tensor]:
        """Equations 7 to 11, on every decoder layer."""
        targets = [self.get_targets(sample) for sample in samples]
        memory = self.encode_batch(images, samples)
        proposals = self.guidance(memory)
        layers = self.decoder(memory, proposals)
        proposal_losses = self.guidance.loss(memory, targets, proposals)
        # One (L, Q) for each image.
        matches = [
            self.outline_loss.match([_get_instances(layer, image) for layer in layers], gt)
            for image, gt in enumerate(targets)
        ]
        layer_losses = [
            self._compute_layer_losses(layer, targets, layer_matches)
            for layer, layer_matches in zip(layers, torch.stack(matches, dim=1))
        ]
        terms = prefix_losses("enc_", proposal_losses), merge_layer_losses(layer_losses)
        return normalize_losses(terms, targets)

    def _compute_layer_losses(
        self, layer: CompositeQueries, targets: Sequence[InstanceData], matches: Tensor
    ) -> dict[str, Tensor]:
        """`matches` (B, Q) are indices into each image's targets."""
        predictions = InstanceData.cat([_get_instances(layer, i) for i in range(len(targets))])
        losses = self.outline_loss(predictions, targets, matches.unbind())
        pairs = (matches != UNMATCHED).nonzero()
        texts = [targets[image].texts[matches[image, query]] for image, query in pairs.tolist()]
        alphabet, steps = self.decoder.alphabet, self.decoder.max_length
        legible, words = self.text_loss.encode_texts(texts, alphabet, steps)
        images, queries = copy_to_device(pairs[legible], layer.points.device).T
        logits = self.decoder.classifier(layer.char_features[images, queries])
        return losses | {"loss_text": self.text_loss(logits, words)}

    def predict(self, images: Tensor, samples: Sequence) -> Sequence:
        """Give MMOCR's data samples their `pred_instances`, in the original image's pixels."""
        with self.enter_inference():
            outputs = copy_to_arrays(self._compute_outputs(images, samples))
        set_predictions(samples, outputs, self.build_spotter())
        return samples

    def get_spotter_settings(self) -> dict[str, Any]:
        return {
            "characters": self.decoder.alphabet.characters,
            "bezier": self.decoder.bezier,
            "merge_repeats": self.text_loss.merge_repeats,
            **self.test_cfg,
        }

    def build_spotter(self) -> ControlPointSpotter:
        """Return the image spotter that runs this model."""
        return ControlPointSpotter(self._run_image, **self.get_spotter_settings())

    def _run_image(self, pixels: np.ndarray) -> list[np.ndarray]:
        with self.enter_inference():
            return copy_to_arrays(self._compute_image_outputs(pixels))

    def _compute_image_outputs(self, pixels: Tensor | np.ndarray) -> tuple[Tensor, ...]:
        return tuple(output[0] for output in self._compute_outputs(self.normalize_image(pixels)))

    def _compute_outputs(self, images: Tensor, samples: Sequence | None = None) -> tuple:
        last = self.tensor(images, samples)[1][-1]
        probabilities = self.decoder.classifier(last.char_features).float().softmax(3)
        return last.logits.mean(2).sigmoid(), last.points, probabilities, last.embeddings

    def export(self, directory: Path) -> None:
        """Write the graph and the settings that :class:`ExportedTESTR` runs."""
        inputs = {"pixels": make_example_image(self.guidance.num_queries)}
        outputs = "scores", "points", "characters", "embeddings"
        write_graph(directory / "testr.onnx", self, self._compute_image_outputs, inputs, outputs)
        write_settings(directory, "TESTR", self.get_spotter_settings())


def set_predictions(
    samples: Sequence, outputs: Sequence[np.ndarray], spotter: ControlPointSpotter
) -> None:
    """Decode the batched outputs of a spotter's network into each sample's `pred_instances`."""
    for sample, *image_outputs in zip(samples, *outputs):
        instances, probabilities = spotter.decode(image_outputs, sample.ori_shape)
        class_count = len(spotter.characters)
        sample.set_metainfo({"alphabet": spotter.characters})
        sample.pred_instances = to_pred_instances(instances)
        sample.pred_instances.char_probs = [
            word[word.argmax(1) < class_count, :class_count] for word in probabilities
        ]


def _get_instances(layer: CompositeQueries, image: int) -> InstanceData:
    """Return the fields that costs and losses read."""
    points = layer.points[image]
    boxes = torch.cat([points.amin(1), points.amax(1)], 1)
    return InstanceData(scores=layer.logits[image], points=points, bboxes=boxes)
