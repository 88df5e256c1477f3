"""Data sets over the directories that `vtspot convert` and `vtspot synth` prepare."""

from . import transforms
from .caseless import MarkCaseless
from .collate import collate_windows
from .images import ImageTextDataset
from .rendered_scenes import RenderedSceneDataset
from .rendered_words import RenderedWordBatches
from .videos import ClipLength, VideoTextDataset
from .word_batches import WordBatches

__all__ = [
    "ClipLength",
    "ImageTextDataset",
    "MarkCaseless",
    "RenderedSceneDataset",
    "RenderedWordBatches",
    "VideoTextDataset",
    "WordBatches",
    "collate_windows",
    "transforms",
]
