"""A small backbone of plain convolutions, the kind that trains fastest on a CPU."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.models.layers.convolutions import Residual, build_conv
from vtspot.registry import MODELS


@MODELS.register_module()
class NanoBackbone(nn.Module):
    """Returns maps of stride 4, 8, 16 and so on, with top-down fusion as far as stride 8.

    Args:
        channels: The channel count of each map.
        depths: The number of residual convolutions in each stage.
        norm_eval: Freeze the batch norm statistics.
        frozen: Freeze the weights too.
    """

    def __init__(
        self,
        channels: Sequence[int],
        depths: Sequence[int],
        norm_eval: bool = False,
        frozen: bool = False,
    ) -> None:
        super().__init__()
        downsamplers = [build_conv(3, channels[0], 7, padding=3, stride=4)]
        downsamplers += [
            build_conv(finer, coarser, stride=2) for finer, coarser in pairwise(channels)
        ]
        self.stages = nn.ModuleList(
            nn.Sequential(downsampler, *(Residual(build_conv(width, width)) for _ in range(depth)))
            for downsampler, width, depth in zip(downsamplers, channels, depths)
        )
        self.narrow = nn.ModuleList(
            build_conv(c, f, 1, padding=0) for f, c in pairwise(channels[1:])
        )
        self.merge = nn.ModuleList(Residual(build_conv(width, width)) for width in channels[1:-1])
        self.norm_eval = norm_eval or frozen
        self.requires_grad_(not frozen).to(memory_format=torch.channels_last)

    def train(self, mode: bool = True) -> NanoBackbone:
        return super().train(mode and not self.norm_eval)

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [images]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        for index in reversed(range(len(self.merge))):
            finer, coarser = maps[index + 2], self.narrow[index](maps[index + 3])
            maps[index + 2] = self.merge[index](finer + F.interpolate(coarser, finer.shape[2:]))
        return maps[1:]
