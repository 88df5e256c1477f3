"""Data preprocessors that augment whole batches on the training device."""

from .crops import CropDistorter
from .windows import WindowPreprocessor

__all__ = ["CropDistorter", "WindowPreprocessor"]
