"""Backbones: from images to feature maps of increasing stride."""

from .nano import NanoBackbone
from .timm import TimmBackbone

__all__ = ["NanoBackbone", "TimmBackbone"]
