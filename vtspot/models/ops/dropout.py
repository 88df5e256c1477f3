"""Dropout for a CPU, where torch draws one random number for each value on one thread."""

import torch
from torch import Tensor, nn

from .device import is_eager_cpu

_LEVELS = 2**16


def apply_dropout(layer: nn.Dropout, values: Tensor) -> Tensor:
    """Return ``layer(values)``. On a CPU one draw serves four values, with a 16-bit rate."""
    dropped = round(layer.p * _LEVELS)
    if not (layer.training and 0 < dropped < _LEVELS and is_eager_cpu(values)):
        return layer(values)
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
    # uint8 converts to float three times as fast as bool does.
    kept = (levels >= dropped - _LEVELS // 2).view(torch.uint8).to(values.dtype)
    return values * kept.mul_(_LEVELS / (_LEVELS - dropped))
