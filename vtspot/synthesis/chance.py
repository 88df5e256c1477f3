"""The random number generator that every part of the synthesizer samples from."""

import math
import random

import numpy as np


class Chance(random.Random):
    """A seeded generator of scalars, which the standard library samples faster than NumPy."""

    def bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def symmetric_triangular(self, limit: float) -> float:
        """Sample the triangular distribution on [-limit, limit] with mode 0."""
        return self.triangular(-limit, limit)

    def sample_uint8(self, *shape: int) -> np.ndarray:
        """Return a uniform random uint8 array of `shape`."""
        return np.frombuffer(self.randbytes(math.prod(shape)), np.uint8).reshape(shape)

    def sample_color(self, luma: float | None = None) -> np.ndarray:
        """Return a BGR colour of approximately `luma`, from 0 to 255."""
        if luma is None:
            luma = 255 * self.betavariate(0.8, 0.8)
        chroma_limit = 1.5 * self.choice((5, 30, 90))
        blue = self.symmetric_triangular(chroma_limit)
        red = self.symmetric_triangular(chroma_limit)
        chroma = np.array([blue, -(0.114 * blue + 0.299 * red) / 0.587, red], np.float32)
        return np.minimum(np.maximum(chroma + luma, 0), 255)

    def sample_contrasting_luma(self, reference: float, min_contrast: float) -> float:
        """Return a luma that differs from `reference` by at least `min_contrast` (under 128)."""
        dark_range = max(reference - min_contrast, 0)
        light_range = max(255 - reference - min_contrast, 0)
        fraction = self.random() ** 1.3
        if self.uniform(0, dark_range + light_range) < dark_range:
            return dark_range * fraction
        return 255 - light_range * fraction


def compute_luma(color: np.ndarray | tuple[float, ...]) -> float:
    """Return the BT.601 luma of a BGR colour."""
    return float(0.114 * color[0] + 0.587 * color[1] + 0.299 * color[2])
