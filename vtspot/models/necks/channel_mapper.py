"""The input projection of Deformable DETR."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.necks import ChannelMapper
from torch import Tensor, nn

from vtspot.registry import MODELS


@MODELS.register_module()
class BiasedChannelMapper(ChannelMapper):
    """mmdet's neck, on the backbone's last maps, with the biases that it omits before a norm."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                module.bias = nn.Parameter(torch.zeros(module.out_channels))

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return super().forward(maps[-len(self.convs) :])
