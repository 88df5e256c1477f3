"""The data preprocessor of the word recognizers."""

import torch
import torch.nn.functional as F
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from vtspot.registry import MODELS

from .photometric import distort_pixels, sample_uniform

MAX_BLUR_SIGMA = 2.2
LUMA_WEIGHTS = 0.114, 0.587, 0.299  # Of blue, green and red.


@MODELS.register_module()
class CropDistorter(BaseDataPreprocessor):
    """Turns a batch of :class:`WordBatches` into crops (N, C, 32, W) from -1 to 1, padded with 0.

    In training it warps and distorts each crop according to the batch's ``strengths``.

    Args:
        grayscale: Return one channel in place of blue, green and red.
    """

    def __init__(self, grayscale: bool = False) -> None:
        super().__init__(non_blocking=True)
        self.grayscale = grayscale

    def forward(self, data: dict, training: bool = False) -> dict:
        pixels, widths, strengths = self.cast_data(
            [data["inputs"], data["widths"].view(-1, 1, 1, 1), data["strengths"].view(-1, 1, 1, 1)]
        )
        crops = pixels.permute(0, 3, 1, 2) / 255
        if training:
            with torch.autocast(crops.device.type, enabled=False):
                crops = _warp_crops(crops, widths, strengths)
                crops = distort_pixels(crops, strengths, MAX_BLUR_SIGMA)
        if self.grayscale:
            planes = [weight * plane for weight, plane in zip(LUMA_WEIGHTS, crops.split(1, 1))]
            crops = torch.stack(planes).sum(0)
        is_content = torch.arange(crops.shape[3], device=crops.device) < widths
        return {"inputs": (2 * crops - 1) * is_content, "texts": data["texts"]}


def _warp_crops(crops: Tensor, widths: Tensor, strengths: Tensor) -> Tensor:
    """Move each crop's corners, and arch some. Its last column is repeated over the padding."""
    count, _, height, width = crops.shape
    x = torch.arange(width, device=crops.device) + 0.5
    y = torch.arange(height, device=crops.device)[:, None] + 0.5
    x_ratio, y_ratio = (x / widths).clamp(max=1), y / height
    # Outward offsets of the four corners, each (N, 2, 1, 1) in x and y.
    offsets = crops.new_empty(4, count, 2, 1, 1).uniform_(-0.07, 0.16)
    top_left, top_right, bottom_left, bottom_right = offsets
    signs = 1 - 2 * torch.arange(2, device=crops.device).view(2, 1, 1)
    top = torch.lerp(-top_left, top_right * signs, x_ratio)
    bottom = torch.lerp(-bottom_left * signs, bottom_right, x_ratio)
    x_shift, y_shift = (torch.lerp(top, bottom, y_ratio) * height * strengths).split(1, dim=1)
    arch = 0.2 * height * strengths * sample_uniform(crops, -1, 1) ** 3
    x = (x + x_shift).clamp(min=0.5).minimum(widths - 0.5)
    y = y + y_shift + arch * (4 * x_ratio * (1 - x_ratio) - 0.5)
    grid = 2 * torch.stack([x[:, 0] / width, y[:, 0] / height], dim=3) - 1
    return F.grid_sample(crops, grid, padding_mode="border", align_corners=False)
