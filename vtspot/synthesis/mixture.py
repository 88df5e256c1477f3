"""Several kinds of training text over one set of fonts and backgrounds."""

import os
import re
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from vtspot.errors import InputError, UsageError
from vtspot.io.fonts import FONT_SUFFIXES
from vtspot.io.sources import IMAGE_SUFFIXES

from .backgrounds import Backgrounds
from .chance import Chance
from .fonts import Fonts
from .materials import Materials
from .running_text import Dialogue, RunningText
from .vocabulary import Codes, Vocabulary

VOCABULARIES = {"words": Vocabulary, "codes": Codes, "running": RunningText, "dialogue": Dialogue}


class MaterialsMixture:
    """Samples one :class:`Materials` of several, by weight.

    Args:
        fonts, backgrounds: Directories of font files, and of photographs without text.
        texts: Each has a `weight`, a `vocabulary` (a key of `VOCABULARIES`) and its `files`. An
            optional `font_pattern` selects fonts by file name. Other keys go to `Materials`.
        background_count: Each process samples from its own random subset of so many backgrounds,
            which it keeps decoded. One takes about 4 MB.
        shared_options: For every `Materials`.
    """

    def __init__(
        self,
        fonts: str,
        backgrounds: str,
        texts: Sequence[dict],
        background_count: int = 500,
        **shared_options: Any,
    ) -> None:
        font_paths = _list_files(fonts, FONT_SUFFIXES, "fonts")
        self.background_paths = sorted(_list_files(backgrounds, IMAGE_SUFFIXES, "photographs"))
        self.background_count = min(background_count, len(self.background_paths))
        self.backgrounds = Backgrounds()
        self._process_id: int | None = None

        @cache
        def load_fonts(pattern: str) -> Fonts:
            return Fonts(path for path in font_paths if re.search(pattern, path.name))

        self.materials, self.weights = [], []
        for text in texts:
            options = shared_options | text
            self.weights.append(options.pop("weight"))
            vocabulary = _load_vocabulary(options.pop("vocabulary"), options.pop("files", ()))
            selected_fonts = load_fonts(options.pop("font_pattern", ""))
            self.materials.append(
                Materials(selected_fonts, vocabulary, self.backgrounds, **options)
            )

    def sample_materials(self, rng: Chance) -> Materials:
        if self._process_id != os.getpid():
            self._process_id = os.getpid()
            self.backgrounds.photos = rng.sample(self.background_paths, self.background_count)
        return rng.choices(self.materials, self.weights)[0]


def _load_vocabulary(name: str, files: Sequence[str]) -> Vocabulary:
    if name not in VOCABULARIES:
        raise UsageError(f"vocabulary={name!r} must be one of {', '.join(VOCABULARIES)}")
    return VOCABULARIES[name](map(Path, files))


def _list_files(directory: str, suffixes: Container[str], description: str) -> list[Path]:
    paths = [path for path in Path(directory).rglob("*") if path.suffix.lower() in suffixes]
    if not paths:
        cause = f"holds no {description}; tools/prepare_training_data.py writes them"
        raise InputError(directory, cause)
    return paths
