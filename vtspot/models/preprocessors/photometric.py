"""Blur, color and noise augmentation of a batch, with its own parameters for each image.

Images are (N, 3, H, W) with values from 0 to 1. Nothing here synchronizes a GPU.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

BLUR_RADIUS = 3


def sample_uniform(images: Tensor, low: float, high: float, channel_count: int = 1) -> Tensor:
    """Return (N, channel_count, 1, 1) random values for a batch of N images."""
    return images.new_empty(len(images), channel_count, 1, 1).uniform_(low, high)


def sample_mask(images: Tensor, probability: Tensor | float) -> Tensor:
    """Return (N, 1, 1, 1) flags, each true with `probability`."""
    return sample_uniform(images, 0, 1) < probability


def distort_pixels(images: Tensor, strengths: Tensor | float, max_sigma: float) -> Tensor:
    """Apply all distortions. `strengths` (N, 1, 1, 1), from 0 to 1, scale the lossy ones."""
    sigmas = max_sigma * strengths * sample_uniform(images, 0, 1, 2).square()
    images = blur_images(images, sigmas * sample_mask(images, 0.5))
    images = _reduce_resolution(images, 0.2 * strengths**2)
    images = _distort_colors(images)
    noise_level = strengths * sample_uniform(images, -0.3, 0.18).relu()
    noise = torch.randn_like(images[:, :1]) * images.std((1, 2, 3), keepdim=True) * noise_level
    return (images + noise).clamp(0, 1)


def blur_images(images: Tensor, sigmas: Tensor) -> Tensor:
    """Blur by Gaussians with `sigmas` (N, 2, 1, 1), vertical then horizontal, in pixels."""
    count, channel_count, height, width = images.shape
    offsets = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=images.device)
    kernels = (-0.5 * (offsets / sigmas.clamp(min=1e-2)).square()).softmax(3)  # (N, 2, 1, K)
    vertical, horizontal = kernels.repeat_interleave(channel_count, 0).split(1, 1)
    planes = F.pad(images.reshape(1, -1, height, width), [BLUR_RADIUS] * 4, "replicate")
    for kernel in vertical.mT, horizontal:
        planes = F.conv2d(planes, kernel.contiguous(), groups=count * channel_count)
    return planes.reshape(images.shape)


def _reduce_resolution(images: Tensor, probability: Tensor | float) -> Tensor:
    scale = torch.empty(()).uniform_(0.4, 0.7).item()  # On the CPU, as it sets a shape.
    small_size = [max(round(scale * side), 1) for side in images.shape[2:]]
    small = F.interpolate(images, small_size, mode="area")
    restored = F.interpolate(small, images.shape[2:], mode="bilinear")
    return torch.where(sample_mask(images, probability), restored, images)


def _distort_colors(images: Tensor) -> Tensor:
    """Change hue, saturation, polarity, gamma, contrast and each channel's gain."""
    channel_order = sample_uniform(images, 0, 1, 3).argsort(1).expand_as(images)
    images = torch.where(sample_mask(images, 0.4), images.gather(1, channel_order), images)
    saturation = sample_uniform(images, -0.2, 1.6).relu()
    images = torch.lerp(images.mean(1, keepdim=True), images, saturation).clamp(0, 1)
    images = torch.where(sample_mask(images, 0.12), 1 - images, images)
    images = images ** sample_uniform(images, -0.5, 0.5).exp()
    contrast = sample_uniform(images, 0.55, 1.3)
    gain = sample_uniform(images, 0.65, 1.25) * sample_uniform(images, 0.9, 1.1, 3)
    return gain * torch.lerp(images.mean((1, 2, 3), keepdim=True), images, contrast)
