"""The loss on a box's direction."""

import torch
from torch import Tensor, nn

from vtspot.errors import UsageError
from vtspot.registry import MODELS


def compute_angle_error(predicted: Tensor, target: Tensor, measure: str) -> Tensor:
    """Return 1 - cos of the difference (``cosine``), or its magnitude within pi (``l1``)."""
    difference = predicted - target
    if measure == "cosine":
        return 1 - difference.cos()
    if measure == "l1":
        return ((difference + torch.pi) % (2 * torch.pi) - torch.pi).abs()
    raise UsageError(f"measure={measure!r} must be 'cosine' or 'l1'")


@MODELS.register_module()
class AngleLoss(nn.Module):
    """The sum of :func:`compute_angle_error`."""

    def __init__(self, measure: str = "cosine", loss_weight: float = 1.0) -> None:
        super().__init__()
        self.measure, self.loss_weight = measure, loss_weight

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        return self.loss_weight * compute_angle_error(predicted, target, self.measure).sum()
