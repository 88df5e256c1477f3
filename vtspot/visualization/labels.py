"""Rendering short texts in any script, in whichever installed fonts have the glyphs."""

from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from vtspot.io.fonts import find_system_fonts
from vtspot.io.notes import emit_note

Font = ImageFont.FreeTypeFont
Color = tuple[int, int, int]


@lru_cache(maxsize=1024)
def render_label(text: str, size: int, background: Color) -> np.ndarray:
    """Return black text on a coloured strip, (H, W, 3) in the colour's channel order."""
    if not features.check("raqm"):  # Then Pillow sets everything from left to right.
        from bidi import get_display

        text = get_display(text)
    runs = [(run, _load_font(path, size)) for run, path in _split_by_font(text)]
    lefts = np.cumsum([size / 4, *(font.getlength(run) for run, font in runs)])
    strip = Image.new("RGB", (round(lefts[-1] + size / 4), round(size * 1.4)), background)
    for left, (run, font) in zip(lefts, runs):
        ImageDraw.Draw(strip).text((left, size * 1.05), run, "black", font, anchor="ls")
    return np.asarray(strip)


def _split_by_font(text: str) -> list[tuple[str, Path | None]]:
    """Use one font where one has every character, since shaping stops at a change of font."""
    fonts = [_find_font(character) for character in text]
    for font in dict.fromkeys(fonts):
        if all(_has_glyph(font, character) for character in text):
            return [(text, font)]
    runs = groupby(zip(text, fonts), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), font) for font, run in runs]


@cache
def _find_font(character: str) -> Path | None:
    for font in _list_fonts():
        if _has_glyph(font, character):
            return font
    emit_note(
        "no installed font has some characters, so the overlay shows boxes for them: "
        "install the Noto fonts (Debian: fonts-noto-core fonts-noto-cjk)"
    )
    return None


@cache
def _list_fonts() -> list[Path | None]:
    """Return the fonts to try, plain sans-serif ones first. None is Pillow's own."""

    def rank(path: Path) -> tuple[bool, bool, int]:
        name = path.stem.lower()
        styled = any(word in name for word in ("bold", "italic", "oblique", "light", "mono"))
        return styled, not name.startswith(("dejavusans", "notosans", "arial")), len(name)

    return [*sorted(find_system_fonts(), key=rank), None]


@cache
def _has_glyph(path: Path | None, character: str) -> bool:
    """Compare with the font's .notdef glyph, which stands for every missing character."""
    try:
        font = _load_font(path, 16, ImageFont.Layout.BASIC)  # Shaping would add a base to a mark.
        mask, notdef_mask = (bytes(font.getmask(each)) for each in (character, "\U0010ffff"))
    except OSError:  # Broken, or made of bitmaps of another size.
        return False
    return character.isspace() or mask != notdef_mask


@lru_cache(maxsize=64)
def _load_font(path: Path | None, size: int, layout: ImageFont.Layout | None = None) -> Font:
    if path is None:
        return cast(Font, ImageFont.load_default(size))
    return ImageFont.truetype(path, size, layout_engine=layout)
