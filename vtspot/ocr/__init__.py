"""Image spotters: one image in, its text instances out."""

from .covered_text import CoveredTextRefiner
from .ctc import CTCPosterior
from .detector import DBDetector
from .foreground import LineEndRefiner, PhraseSpaceRefiner
from .omissions import OmissionRefiner
from .polygon_recognizer import PolygonRecognizer
from .recognition import RecognitionResult
from .recognizer import CTCRecognizer
from .refiners import Refiner
from .regions import Region
from .spotter import ImageSpotter, InferenceRequest
from .testr import ExportedTESTR
from .two_stage import TwoStageSpotter

__all__ = [
    "CTCPosterior",
    "CTCRecognizer",
    "CoveredTextRefiner",
    "DBDetector",
    "ExportedTESTR",
    "ImageSpotter",
    "InferenceRequest",
    "LineEndRefiner",
    "OmissionRefiner",
    "PhraseSpaceRefiner",
    "PolygonRecognizer",
    "RecognitionResult",
    "Refiner",
    "Region",
    "TwoStageSpotter",
]
