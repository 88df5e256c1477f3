"""Fonts and their rasterized glyphs."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .chance import Chance

# Families that map letters to symbols.
_SYMBOL_FAMILY = re.compile(
    "symbol|dingbat|d050000l|wingding|webding|math|keyboard|initials|icon|awesome|emoji|ornament"
    "|music|barcode|colored|^(cm|ms|es|eu|rs|was)[a-z]+10$",
    re.IGNORECASE,
)
# Each style's frequency on signs and screens, relative to a regular face.
_STYLE_WEIGHTS = {"italic|oblique": 0.25, "thin|light|hair": 0.3, "bold|black|heavy": 2.0}


class Glyph(NamedTuple):
    """A coverage mask (H, W), its offset from the pen on the baseline, and the pen's advance."""

    mask: np.ndarray
    left: int
    top: int
    advance: float


class Font:
    """One font face. Without `path` it is Pillow's default font."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.family, self.style = (name or "" for name in _load_face(self, 40).getname())

    def get_glyph(self, characters: str, size: int = 40) -> Glyph:
        """Return the glyph of one character, or of several that are shaped together."""
        return _rasterize_glyph(self, characters, size)

    def has_glyphs(self, text: str) -> bool:
        return all(character == " " or _has_glyph(self, character) for character in text)

    @cached_property
    def has_lower_case(self) -> bool:
        """False for an all-caps font, whose lower-case labels would not match the image."""
        if not self.has_glyphs("bpx"):
            return False
        x_height = self.get_glyph("x").mask.shape[0]
        return all(self.get_glyph(character).mask.shape[0] > 1.12 * x_height for character in "bp")


class Fonts:
    """Samples fonts, weighted so that a family with dozens of faces does not dominate."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.fonts = [Font()]
        for path in sorted(paths):
            try:
                font = Font(path)
            except OSError:  # Bitmap fonts, and corrupt files.
                continue
            if not _SYMBOL_FAMILY.search(font.family):
                self.fonts.append(font)
        self._candidates: dict[str, tuple[list[Font], list[float]]] = {}

    def sample_font(self, rng: Chance, characters: str = "Ag") -> Font | None:
        """Return a font that has glyphs for `characters`, or None if there is none."""
        if characters not in self._candidates:
            fonts = [font for font in self.fonts if font.has_glyphs(characters)]
            self._candidates[characters] = fonts, list(accumulate(_compute_weights(fonts)))
        fonts, cumulative_weights = self._candidates[characters]
        return rng.choices(fonts, cum_weights=cumulative_weights)[0] if fonts else None


def _compute_weights(fonts: list[Font]) -> Iterable[float]:
    families = [font.family.partition(" ")[0] for font in fonts]
    face_counts = Counter(families)
    for font, family in zip(fonts, families):
        name = f"{font.family} {font.style}".lower()
        factors = [factor for style, factor in _STYLE_WEIGHTS.items() if re.search(style, name)]
        yield float(np.prod(factors)) / face_counts[family] ** 0.4


@lru_cache(4096)
def _load_face(font: Font, size: int) -> ImageFont.FreeTypeFont:
    if font.path is None:
        return ImageFont.load_default(size)  # type: ignore[return-value]
    return ImageFont.truetype(font.path, size)


@lru_cache(150_000)
def _rasterize_glyph(font: Font, characters: str, size: int) -> Glyph:
    face = _load_face(font, size)
    image = Image.new("L", (size * (len(characters) + 2), size * 5 // 2))
    x, y = size // 2, size * 3 // 2
    ImageDraw.Draw(image).text((x, y), characters, 255, face, anchor="ls")
    box = image.getbbox() or (x, y, x, y)
    mask = np.asarray(image.crop(box), np.uint8)
    return Glyph(mask, box[0] - x, box[1] - y, face.getlength(characters))


@lru_cache(300_000)
def _has_glyph(font: Font, character: str) -> bool:
    try:
        mask, notdef_mask = font.get_glyph(character).mask, font.get_glyph("\U0010fffd").mask
    except OSError:  # FreeType rejects the glyph.
        return False
    return mask.size > 0 and not np.array_equal(mask, notdef_mask)
