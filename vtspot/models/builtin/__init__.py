"""The networks of the `builtin` model: a word detector and two word recognizers."""

from .conv_recognizer import BuiltinRecognizer
from .detector import BuiltinDetector
from .transformer_recognizer import BuiltinTransformerRecognizer

__all__ = ["BuiltinDetector", "BuiltinRecognizer", "BuiltinTransformerRecognizer"]
