"""Photometric degradation: illumination, blur, noise, sharpening and JPEG compression."""

from functools import cache

import cv2
import numpy as np

from .chance import Chance


class Camera:
    """One sample of illumination, blur, sharpening and noise, applied to any number of frames.

    Args:
        blur: The maximum defocus sigma in pixels. Motion blur is up to four times as long.
    """

    def __init__(self, rng: Chance, blur: float) -> None:
        self.rng = rng
        self.illumination = None
        if rng.bernoulli(0.5):
            field = rng.sample_uint8(rng.randint(2, 3), rng.randint(2, 5))
            self.illumination = cv2.convertScaleAbs(field, None, rng.uniform(0.1, 0.5), 150)
        self.defocus_sigma = blur * rng.uniform(0.3, 1) if rng.bernoulli(0.5) else 0
        self.motion_kernel = None
        if rng.bernoulli(0.15):
            length = 4 * blur * rng.uniform(0.4, 1)
            self.motion_kernel = _build_motion_kernel(length, rng.gauss(0, 0.8))
        self.sharpening = rng.uniform(0.3, 1.5) if rng.bernoulli(0.2) else 0
        self.noise_std = rng.log_uniform(1, 9) if rng.bernoulli(0.6) else 0

    def __call__(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        if self.illumination is not None:
            gain = cv2.cvtColor(cv2.resize(self.illumination, (width, height)), cv2.COLOR_GRAY2BGR)
            image = cv2.multiply(image, gain, scale=1 / 210)
        if self.defocus_sigma:
            image = cv2.GaussianBlur(image, (0, 0), self.defocus_sigma)
        if self.motion_kernel is not None:
            image = cv2.filter2D(image, -1, self.motion_kernel)
        if self.noise_std:
            top, left = self.rng.randrange(64), self.rng.randrange(64)
            noise = _generate_noise((height + 127) // 64, (width + 127) // 64)
            noise = noise[top : top + height, left : left + width]
            image = cv2.addWeighted(image, 1, noise, self.noise_std / 32, -4 * self.noise_std)
        if self.sharpening:
            blurred = cv2.blur(image, (3, 3))
            image = cv2.addWeighted(image, 1 + self.sharpening, blurred, -self.sharpening, 0)
        return image


def encode_jpeg(rng: Chance, image: np.ndarray) -> bytes:
    """Return `image` as a JPEG file of random quality."""
    quality = round(100 - rng.log_uniform(6, 65))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _build_motion_kernel(length: float, angle: float) -> np.ndarray:
    radius = int(length / 2) + 1
    kernel = np.zeros((2 * radius + 1,) * 2, np.float32)
    for step in np.linspace(-length / 2, length / 2, 9):
        kernel[radius + round(step * np.sin(angle)), radius + round(step * np.cos(angle))] += 1 / 9
    return kernel


@cache
def _generate_noise(tile_rows: int, tile_columns: int) -> np.ndarray:
    """Return Gaussian noise with mean 128 and std 32, in whole tiles of 64 pixels."""
    noise = np.random.default_rng(0).normal(128, 32, (64 * tile_rows, 64 * tile_columns, 1))
    return noise.clip(0, 255).astype(np.uint8).repeat(3, axis=2)
