"""A 3×3 convolution of an upsampled map, for little more than it costs on the map itself."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def convolve_upsampled(level: Tensor, kernel: Tensor, size: Sequence[int]) -> Tensor:
    """Return ``conv2d(interpolate(level, size, mode="bilinear"), kernel, padding=1)``.

    Both steps are linear, so each of the nine taps mixes its channels on the small map. What is
    left, to upsample, shift and add them, is a sparse product along each axis.

    Args:
        level: (B, C, h, w).
        kernel: (D, C, 3, 3).
        size: The height and width of the result (B, D, H, W), which is fp32 and channels-last.
    """
    taps = torch.einsum("bcyx,dcij->xjyibd", level, kernel)
    with torch.autocast("cpu", enabled=False):
        wide = _upsample_taps(taps.float(), size[1])
        return _upsample_taps(wide.movedim(0, 3), size[0]).permute(1, 3, 0, 2)


def _upsample_taps(taps: Tensor, length: int) -> Tensor:
    """Turn (cells, 3, ...) into (length, ...)."""
    weights = F.interpolate(torch.eye(len(taps))[None], length, mode="linear")[0].T
    matrix = F.pad(weights, (0, 0, 1, 1)).unfold(0, 3, 1).flatten(1).to_sparse()
    return torch.sparse.mm(matrix, taps.flatten(0, 1).flatten(1)).unflatten(1, taps.shape[2:])
