"""What the Runner needs to train and test spotters."""

from .checkpoints import find_latest_checkpoint, load_weights, read_checkpoint, write_weights
from .hooks import ClipLengthHook, SaveResultsHook, VisualizationHook
from .loading import LightModel, get_default_weights, load_model
from .loops import VideoTestLoop, VideoValLoop
from .metrics import ImageTextMetric, VideoTextMetric
from .mmocr_parts import MMOCRDetector, MMOCRRecognizer
from .muon import ConvMuon
from .optim_wrapper import BF16OptimWrapper
from .runner import Runner
from .visualizer import TextSpottingVisualizer

__all__ = [
    "BF16OptimWrapper",
    "ClipLengthHook",
    "ConvMuon",
    "ImageTextMetric",
    "LightModel",
    "MMOCRDetector",
    "MMOCRRecognizer",
    "Runner",
    "SaveResultsHook",
    "TextSpottingVisualizer",
    "VideoTestLoop",
    "VideoTextMetric",
    "VideoValLoop",
    "VisualizationHook",
    "find_latest_checkpoint",
    "get_default_weights",
    "load_model",
    "load_weights",
    "read_checkpoint",
    "write_weights",
]
