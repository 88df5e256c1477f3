"""From encoded images to polygons and characters."""

from .box_queries import BoxQueryDecoder
from .dual_decoder import DualDecoder
from .guidance import GuidanceGenerator, NoGuidance
from .polygon_decoder import OutlineDualDecoder
from .proposals import PeakProposals
from .roi_recognizer import RoIRecognizer
from .sequence_decoders import AttentionDecoder, ConvDecoder, CTCDecoder
from .text_queries import TextQueryDecoder

__all__ = [
    "AttentionDecoder",
    "BoxQueryDecoder",
    "CTCDecoder",
    "ConvDecoder",
    "DualDecoder",
    "GuidanceGenerator",
    "NoGuidance",
    "OutlineDualDecoder",
    "PeakProposals",
    "RoIRecognizer",
    "TextQueryDecoder",
]
