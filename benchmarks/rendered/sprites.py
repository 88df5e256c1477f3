"""Text lines and symbols as images with an alpha channel."""

from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

type Color = tuple[int, int, int]

WHITE, BLACK, YELLOW = (255, 255, 255), (0, 0, 0), (60, 235, 255)  # BGR
_CJK_FONTS = ["NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc", "NotoSerifCJK-Bold.ttc"]
_PAN_EUROPEAN_FONTS = ["DejaVuSans.ttf", "LiberationSans-Regular.ttf", "NotoSans-Bold.ttf"]
FONTS = {
    "latin": [
        *_PAN_EUROPEAN_FONTS,
        "DejaVuSans-Bold.ttf",
        "DejaVuSerif.ttf",
        "LiberationSans-Bold.ttf",
        "LiberationSans-Italic.ttf",
        "LiberationSerif-Bold.ttf",
        "NotoSans-Regular.ttf",
    ],
    "chinese": _CJK_FONTS,
    "japanese": _CJK_FONTS,
    "korean": _CJK_FONTS,
    "cyrillic": _PAN_EUROPEAN_FONTS,
    "greek": _PAN_EUROPEAN_FONTS,
    "vietnamese": _PAN_EUROPEAN_FONTS,
    "thai": ["NotoSansThai-Regular.ttf"],
    "arabic": ["NotoSansArabic-Regular.ttf"],
}


@dataclass(frozen=True)
class Style:
    """How a line is drawn. `size`, `stroke_width` and `shadow_offset` are in pixels."""

    font: str
    size: int
    color: Color = WHITE
    stroke_width: int = 0
    shadow_offset: int = 0
    box_color: Color | None = None
    box_opacity: float = 1.0
    vertical: bool = False


@dataclass(frozen=True)
class Sprite:
    """A BGRA image (H, W, 4), and the left, top, right and bottom of the text in it."""

    image: np.ndarray
    box: tuple[float, float, float, float]

    @property
    def size(self) -> np.ndarray:
        return np.array(self.image.shape[1::-1])


@cache
def load_font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(name, size)


def render_line(text: str, style: Style, character_count: int | None = None) -> Sprite:
    """Draw the first `character_count` characters on a canvas that fits all of `text`."""
    font, size = load_font(style.font, style.size), style.size
    margin = round(0.3 * size)
    box: tuple[float, float, float, float]
    if style.vertical:
        width, height = size + 2 * margin, len(text) * size + 2 * margin
        runs = [(c, margin, margin + (i + 0.88) * size) for i, c in enumerate(text)]
        runs = runs[:character_count]
        box = (margin, margin, width - margin, height - margin)
    else:
        width, height = round(font.getlength(text)) + 2 * margin, round(1.4 * size)
        runs = [(text[:character_count], margin, 1.05 * size)]
        box = (margin, 0.18 * size, width - margin, 1.26 * size)
    alpha = 0 if style.box_color is None else round(255 * style.box_opacity)
    image = Image.new("RGBA", (width, height), (*(style.box_color or BLACK), alpha))
    draw = ImageDraw.Draw(image)
    for run, x, y in runs:
        if offset := style.shadow_offset:
            draw.text((x + offset, y + offset), run, BLACK, font, "ls")
        stroke = {"stroke_width": style.stroke_width, "stroke_fill": BLACK}
        draw.text((x, y), run, style.color, font, "ls", **stroke)  # type: ignore[arg-type]
    return Sprite(np.asarray(image), box)


def render_symbol(rng: Random, size: int) -> Sprite:
    """Draw an icon or a pattern that a detector may take for text."""
    shape = rng.choice(["ring", "play", "bars", "grid", "arrow", "dots"])
    count = 1 if shape in ("ring", "play", "arrow") else rng.randint(3, 7)
    image = np.zeros((size, size * count, 4), np.uint8)
    color = (*rng.choice([WHITE, BLACK, YELLOW]), 255)
    half, fifth = size // 2, size // 5
    for left in range(0, size * count, size):
        if shape in ("ring", "dots"):
            thickness = 3 if shape == "ring" else -1
            cv2.circle(image, (left + half, half), size // 3, color, thickness, cv2.LINE_AA)
        elif shape == "play":
            cv2.fillPoly(image, [np.array([(fifth, 0), (size - 1, half), (fifth, size)])], color)
        elif shape == "arrow":
            cv2.arrowedLine(image, (0, half), (size - 2, half), color, 3, cv2.LINE_AA, 0, 0.4)
        elif shape == "bars":
            cv2.rectangle(
                image, (left + fifth, rng.randrange(half)), (left + half, size), color, -1
            )
        else:
            cv2.rectangle(image, (left + fifth, 2), (left + size - fifth, size - 3), color, 2)
    return Sprite(image, (0, 0, size * count, size))
