"""TransDETR's loss over a clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmengine.structures import InstanceData
from torch import Tensor, nn

from vtspot.models.heads.text_queries import RotatedBoxes
from vtspot.models.layers.temporal import QueryState
from vtspot.registry import MODELS

from .set_loss import SetLoss, merge_layer_losses


@dataclass(frozen=True)
class FrameOutputs:
    """One frame of a training clip. Its Q queries are the empty ones, then the text queries.

    Attributes:
        predictions: Of all L decoder layers.
        state: After the decoder. ``state.outputs`` (Q, C) are the query embeddings, whose
            gradients flow back through all earlier frames.
        targets: The frame's N texts, on the CPU. See :mod:`vtspot.datasets.targets`.
        matches: (L, Q) each query's index in `targets`, or -1. On the CPU.
        track_ids: (Q,) the `instances_ids` that each query tracks, or -1. On the CPU.
    """

    predictions: RotatedBoxes
    state: QueryState
    targets: InstanceData
    matches: Tensor
    track_ids: Tensor


@MODELS.register_module()
class TemporalTrackingLoss(nn.Module):
    """Equations 4 to 6: the set loss of every frame and decoder layer, summed over a clip.

    A subclass can add terms on the query states. The model divides every term by the number of
    texts in the batch, so return sums, with ``loss`` in their names.
    """

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, frames: Sequence[FrameOutputs], box_loss: SetLoss) -> dict[str, Tensor]:
        by_field = zip(*(frame.predictions for frame in frames))
        predictions = RotatedBoxes(*(torch.cat(field, dim=1) for field in by_field))
        targets = [frame.targets for frame in frames]
        layer_losses = [
            box_loss(layer, targets, [frame.matches[index] for frame in frames])
            for index, layer in enumerate(predictions.split_layers())
        ]
        losses = merge_layer_losses(layer_losses)
        return {name: self.loss_weight * loss for name, loss in losses.items()}
