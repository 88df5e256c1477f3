"""The data preprocessor of the models that train on large batches of fixed-size windows."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import ImgDataPreprocessor, stack_batch
from torch import Tensor

from vtspot.registry import MODELS

from .photometric import distort_pixels


@MODELS.register_module()
class WindowPreprocessor(ImgDataPreprocessor):
    """Normalizes images (B, 3, H, W) or clips (B, T, 3, H, W) at once, and distorts them to train.

    The frames of a clip get the same colors and blur. Data samples stay on the CPU.

    Args:
        distortion_strength: From 0 to 1; scales the blur, the loss of resolution and the noise.
        max_blur_sigma: In pixels, at strength 1.
        options: Those of :class:`ImgDataPreprocessor`. `mean` and `std` are required.
    """

    def __init__(
        self, distortion_strength: float = 0.7, max_blur_sigma: float = 1.9, **options: Any
    ) -> None:
        super().__init__(**{"non_blocking": True, **options})
        self.distortion_strength, self.max_blur_sigma = distortion_strength, max_blur_sigma

    def forward(self, data: dict, training: bool = False) -> dict:
        inputs = data["inputs"]
        pixels = self.cast_data(inputs if isinstance(inputs, Tensor) else stack_batch(inputs))
        pixels = self._distort_batch(pixels) if training else pixels.float()
        if self._channel_conversion:
            pixels = pixels.flip(-3)
        pixels = (pixels - self.mean) / self.std
        bottom, right = (-side % self.pad_size_divisor for side in pixels.shape[-2:])
        if bottom or right:
            pixels = F.pad(pixels, (0, right, 0, bottom), value=self.pad_value)
        return {"inputs": pixels, "data_samples": data.get("data_samples")}

    def _distort_batch(self, pixels: Tensor) -> Tensor:
        """Distort each clip as one image, with its frames stacked vertically."""
        clips = pixels.reshape(len(pixels), -1, *pixels.shape[-3:])  # (B, T, 3, H, W)
        images = clips.transpose(1, 2).flatten(2, 3) / 255
        with torch.autocast(images.device.type, enabled=False):
            images = 255 * distort_pixels(images, self.distortion_strength, self.max_blur_sigma)
        return images.unflatten(2, (clips.shape[1], -1)).transpose(1, 2).reshape(pixels.shape)
