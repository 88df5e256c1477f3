"""Plain convolution blocks."""

from typing import Any

from torch import Tensor, nn


def build_conv(
    in_channels: int, out_channels: int, kernel: Any = 3, padding: Any = 1, **options: Any
) -> nn.Sequential:
    """Return a convolution with batch norm and ReLU."""
    options = {"bias": False, **options}
    layer = nn.Conv2d(in_channels, out_channels, kernel, padding=padding, **options)
    return nn.Sequential(layer, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    """Layers with an identity shortcut."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)
