"""Trackers: detections in, tracks out."""

from .association import Associator, Cost, EmbeddingCost, IoUCost, TranscriptionCost
from .flash_scheduler import FlashScheduler
from .motion import MotionModel, MotionState, TemplateMotionModel
from .plain import IoUTracker, TranscriptionTracker
from .scheduler import AdaptiveScheduler, EveryFrameScheduler, Scheduler
from .spotter import Tracker, VideoSpotter
from .tracking_spotter import TrackingSpotter
from .transcriber import Transcriber
from .transdetr import ExportedTransDETR

__all__ = [
    "AdaptiveScheduler",
    "Associator",
    "Cost",
    "EmbeddingCost",
    "EveryFrameScheduler",
    "ExportedTransDETR",
    "FlashScheduler",
    "IoUCost",
    "IoUTracker",
    "MotionModel",
    "MotionState",
    "Scheduler",
    "TemplateMotionModel",
    "Tracker",
    "TrackingSpotter",
    "Transcriber",
    "TranscriptionCost",
    "TranscriptionTracker",
    "VideoSpotter",
]
