"""Transforms that make one random draw for a whole clip. An image is a clip of one frame."""

from mmocr.registry import TRANSFORMS as MMOCR_TRANSFORMS

from vtspot.registry import TRANSFORMS

from .color import ClipColorJitter
from .geometric import ClipCrop, ClipFlip, ClipResize, ClipRotate, PseudoClip
from .kernels import DrawTextKernels
from .loading import LoadClip, PackClipInputs
from .paste import PasteWords
from .visibility import ClipOcclusion, FilterWords
from .window import RandomWindow

# MMOCR's inferencers look these up in a test pipeline by their bare names.
for _name in (
    "InferencerLoader",
    "LoadImageFromFile",
    "LoadImageFromNDArray",
    "LoadOCRAnnotations",
    "PackTextDetInputs",
):
    TRANSFORMS.register_module(module=MMOCR_TRANSFORMS.get(_name))

__all__ = [
    "ClipColorJitter",
    "ClipCrop",
    "ClipFlip",
    "ClipOcclusion",
    "ClipResize",
    "ClipRotate",
    "DrawTextKernels",
    "FilterWords",
    "LoadClip",
    "PackClipInputs",
    "PasteWords",
    "PseudoClip",
    "RandomWindow",
]
