"""Losses on sets of texts, on clips, on angles and on characters."""

from .angle import AngleLoss
from .set_loss import SetLoss
from .temporal import FrameOutputs, TemporalTrackingLoss
from .text import CTCTextLoss, EndedTextLoss, PaddedTextLoss

__all__ = [
    "AngleLoss",
    "CTCTextLoss",
    "EndedTextLoss",
    "FrameOutputs",
    "PaddedTextLoss",
    "SetLoss",
    "TemporalTrackingLoss",
]
