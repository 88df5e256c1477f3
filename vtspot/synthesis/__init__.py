"""Rendered text with exact ground truth: word crops, images and videos."""

from .backgrounds import Backgrounds
from .chance import Chance
from .crops import render_crop
from .datasets import Synthesizer
from .fonts import Fonts
from .materials import Materials
from .mixture import MaterialsMixture
from .running_text import Dialogue, RunningText
from .scenes import SceneOptions, render_scene
from .vocabulary import Codes, Vocabulary

__all__ = [
    "Backgrounds",
    "Chance",
    "Codes",
    "Dialogue",
    "Fonts",
    "Materials",
    "MaterialsMixture",
    "RunningText",
    "SceneOptions",
    "Synthesizer",
    "Vocabulary",
    "render_crop",
    "render_scene",
]
