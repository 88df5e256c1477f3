"""Whole models."""

from .pretraining import OutlinePretrainer
from .testr import TESTR
from .transdetr import PerFrameTransDETR, TransDETR

__all__ = ["TESTR", "OutlinePretrainer", "PerFrameTransDETR", "TransDETR"]
