"""Readers for the data sets' annotation formats. Each returns a ``VideoResult``."""

from .builder import is_image_annotation, is_labeled, make_image_annotation, select_frames
from .read import read_annotations

__all__ = [
    "is_image_annotation",
    "is_labeled",
    "make_image_annotation",
    "read_annotations",
    "select_frames",
]
