"""Clips whose text moves or belongs to the scene. None has subtitles."""

from random import Random

import numpy as np

from .clips import Clip, Layer, make_static_transforms, translate
from .footage import OVERSCAN, Footage, sample_camera, warp_image
from .sentences import SIGNS, expand_template, sample_plate, sample_sentence
from .sprites import BLACK, FONTS, WHITE, YELLOW, Sprite, Style, render_line, render_symbol

SCENE_CATEGORIES = (
    "signs",
    "small-signs",
    "occluded",
    "approach",
    "credits",
    "ticker",
    "static-signs",
    "symbols",
)
FRAME_COUNT = 50
_SIGN_COLORS = [(WHITE, (60, 110, 20)), (BLACK, WHITE), (WHITE, (140, 60, 10)), (BLACK, YELLOW)]


class SceneClipBuilder:
    """Builds one clip of a category in `SCENE_CATEGORIES`."""

    def __init__(self, rng: Random, footage: Footage, category: str) -> None:
        self.rng, self.category = rng, category
        size = (320, 180) if category == "small-signs" else (640, 360)
        speed = 0 if category == "static-signs" else rng.uniform(0.6, 1.3)
        self.camera = sample_camera(rng, size, FRAME_COUNT, speed)
        frames = warp_image(footage.sample_image(rng, size), self.camera, size)
        self.clip = Clip(size, frames, FRAME_COUNT, fully_annotated=True)
        self.clip.noise, self.clip.crf = rng.uniform(0, 4), rng.randint(22, 30)

    def build_clip(self) -> Clip:
        match self.category:
            case "approach":
                self._add_plates()
            case "credits":
                self._add_credits()
            case "ticker":
                self._add_ticker()
            case "symbols":
                self._add_symbols()
            case _:
                self._add_signs()
        if self.category == "occluded":
            self._add_pole()
        return self.clip

    def _sample_scene_transforms(self, sprite: Sprite, row: int, row_count: int) -> np.ndarray:
        """Return the transforms of a sprite that is fixed to the background, in its own row."""
        rng, (width, height) = self.rng, self.clip.size
        margin = (OVERSCAN - 1) / 2
        x = (margin + 0.05) * width + rng.uniform(0, max(0, 0.9 * width - sprite.size[0]))
        y = (margin + 0.08 + 0.84 * row / row_count) * height
        placement = translate(x, y)
        slope = rng.choice([0, rng.uniform(-0.1, 0.1)])
        placement[1, 0], placement[0, 1] = slope, -slope
        return self.camera @ placement

    def _add_signs(self) -> None:
        rng = self.rng
        for row, template in enumerate(rng.sample(SIGNS, len(SIGNS))):
            text = expand_template(rng, template)
            color, box_color = rng.choice(_SIGN_COLORS)
            size = rng.randint(9, 14) if self.category == "small-signs" else rng.randint(13, 34)
            style = Style(rng.choice(FONTS["latin"]), size, color, box_color=box_color)
            sprite = render_line(text, style)
            transforms = self._sample_scene_transforms(sprite, row, len(SIGNS))
            self.clip.layers.append(Layer(sprite, 0, transforms, text, "scene"))

    def _add_symbols(self) -> None:
        for row in 2 * list(range(5)):
            sprite = render_symbol(self.rng, self.rng.randint(16, 40))
            self.clip.layers.append(Layer(sprite, 0, self._sample_scene_transforms(sprite, row, 5)))

    def _add_pole(self) -> None:
        width, height = self.clip.size
        image = np.full((height, self.rng.randint(10, 30), 4), (50, 55, 60, 255), np.uint8)
        transforms = np.array([translate(x, 0) for x in np.linspace(0, width, FRAME_COUNT)])
        self.clip.layers.append(Layer(Sprite(image, (0, 0, 0, 0)), 0, transforms))

    def _add_plates(self) -> None:
        """Add two plates that approach at constant speed, so their size grows hyperbolically."""
        rng, (width, height) = self.rng, self.clip.size
        for side in (-1, 1):
            text = sample_plate(rng)
            font = rng.choice(["DejaVuSansMono-Bold.ttf", "LiberationSans-Bold.ttf"])
            sprite = render_line(
                text, Style(font, 48, BLACK, box_color=rng.choice([WHITE, YELLOW]))
            )
            frame_count = rng.randint(30, FRAME_COUNT)
            scales = 1 / np.linspace(rng.uniform(5, 8), rng.uniform(0.9, 1.3), frame_count)
            offset = np.array([side * rng.uniform(0.6, 0.9), rng.uniform(0, 0.5)]) * sprite.size[0]
            corners = (width / 2, 0.4 * height) + scales[:, None] * (offset - sprite.size / 2)
            transforms = np.array(
                [translate(x, y, scale) for (x, y), scale in zip(corners, scales)]
            )
            first = rng.randint(0, FRAME_COUNT - frame_count)
            self.clip.layers.append(Layer(sprite, first, transforms, text, "scene"))

    def _add_credits(self) -> None:
        rng, (width, height) = self.rng, self.clip.size
        style = Style(rng.choice(FONTS["latin"]), rng.randint(16, 24), stroke_width=1)
        speed = rng.uniform(1.5, 4)
        for row in range(6):
            text = sample_sentence(rng, "latin")
            sprite = render_line(text, style)
            transforms = make_static_transforms((width - sprite.size[0]) / 2, 0, FRAME_COUNT)
            transforms[:, 1, 2] = 0.4 * height + 2.2 * row * style.size
            transforms[:, 1, 2] -= speed * np.arange(FRAME_COUNT)
            self.clip.layers.append(Layer(sprite, 0, transforms, text, "scene"))

    def _add_ticker(self) -> None:
        rng, (width, height) = self.rng, self.clip.size
        style = Style(rng.choice(FONTS["latin"]), rng.randint(15, 22), box_color=(90, 30, 10))
        speed, x = rng.uniform(2, 5), rng.uniform(0.05, 0.3) * width
        while x < width:
            text = sample_sentence(rng, "latin")
            sprite = render_line(text, style)
            transforms = make_static_transforms(0, 0.9 * height, FRAME_COUNT)
            transforms[:, 0, 2] = x - speed * np.arange(FRAME_COUNT)
            self.clip.layers.append(Layer(sprite, 0, transforms, text, "ticker", partial=True))
            x += sprite.size[0] + 3 * style.size
