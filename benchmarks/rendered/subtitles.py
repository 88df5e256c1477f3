"""Clips with burned-in subtitles, in one category of difficulty each."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np

from .clips import FRAME_RATE, Clip, Layer, make_static_transforms
from .footage import Footage, Size
from .sentences import SIGNS, expand_template, sample_sentence, sample_similar_sentence
from .sprites import BLACK, FONTS, WHITE, YELLOW, Style, load_font, render_line

_COMMON = ("latin", "chinese", "latin", "japanese")
#: The scripts of each category, which its clips take in turn.
SUBTITLE_CATEGORIES = {
    "plain": _COMMON,
    "no-gap": _COMMON,
    "similar": ("chinese", "latin"),
    "marks": ("latin", "japanese", "latin", "chinese"),
    "left-aligned": _COMMON,
    "typed": ("chinese", "latin", "japanese"),
    "fade": _COMMON,
    "karaoke": _COMMON,
    "roll-up": ("latin",),
    "moved": _COMMON,
    "bilingual": ("chinese",),
    "vertical": ("japanese", "chinese"),
    "ruby": ("japanese",),
    "covered": ("latin",),
    "jitter": _COMMON,
    "noise": _COMMON,
    "interlaced": _COMMON,
    "compressed": _COMMON,
    "busy": _COMMON,
    "small": _COMMON,
    "unsupported": ("cyrillic", "vietnamese", "korean", "greek", "thai", "arabic"),
}
_SIZES = 10 * [(640, 360)] + [(480, 360), (854, 480), (360, 640), (960, 540)]
_MARKS = {
    "latin": ["- {}", "♪ {} ♪", "...{}", "{}...", "[{}]", '"{}"', "({})"],
    "japanese": ["{}…", "…{}", "「{}」", "（{}）", "{}！", "♪{}"],
    "chinese": ["好 {}", "{} 对吧", "不行 {}", "{}……", "“{}”", "{}？"],
}
_FADE_FRAMES, _SCROLL_FRAMES = 4, 4


class SubtitleClipBuilder:
    """Builds one clip of a category in `SUBTITLE_CATEGORIES`."""

    def __init__(self, rng: Random, footage: Footage, category: str, script: str) -> None:
        self.rng, self.category, self.script = rng, category, script
        size = rng.choice([(256, 144), (320, 180)] if category == "small" else _SIZES)
        if category in ("vertical", "covered", "ruby"):
            size = (640, 360)
        shots = footage.generate_shots(Random(rng.random()), size, busy=category == "busy")
        self.clip = Clip(size, shots, crf=rng.randint(20, 27))
        self.style = self._sample_style(size)
        self.bottom = size[1] * rng.uniform(0.7 if size[0] < size[1] else 0.88, 0.97)
        self.left = None
        if category in ("left-aligned", "typed", "roll-up"):
            self.left = size[0] * rng.uniform(0.04, 0.12)
        self.column_right = size[0] * rng.choice([0.96, 0.92, 0.2])
        self.two_line_probability = rng.choice([0, 0.25, 0.4])

    def build_clip(self, cue_count: int) -> Clip:
        rng, clip = self.rng, self.clip
        first = rng.randint(3, 12)
        lines: list[str] = []
        for _ in range(cue_count):
            lines = self._sample_lines(lines)
            stop = first + rng.randint(15, 26)
            if self.category in ("typed", "karaoke", "fade"):
                stop += 12
            clip.cues.append((first, stop, "\n".join(lines)))
            first = stop
            if self.category not in ("no-gap", "similar", "roll-up"):
                first += rng.choice([2, 2, 3, 5, 9])
        clip.frame_count = clip.cues[-1][1] + 8
        if self.category == "roll-up":
            self._add_roll_up()
        else:
            for cue in clip.cues:
                self._add_cue(*cue)
        if self.category == "busy" or rng.random() < 0.2:
            self._add_watermark()
        if self.category == "busy":
            self._add_clock()
        self._set_degradation()
        return clip

    def _sample_style(self, size: Size) -> Style:
        rng = self.rng
        font = rng.choice(FONTS[self.script])
        if self.category == "marks" and self.script == "latin":
            font = rng.choice(["DejaVuSans.ttf", "LiberationSans-Regular.ttf"])  # These have ♪.
        font_size = max(10, round(min(size) * rng.uniform(0.05, 0.075)))
        if self.category == "ruby":
            font_size = rng.randint(24, 30)
        stroke_width = max(1, round(font_size * rng.uniform(0.05, 0.1)))
        style = Style(font, font_size, rng.choice([WHITE, WHITE, WHITE, YELLOW]))
        if self.category == "covered":
            return replace(style, box_color=BLACK)
        if self.category != "typed" and rng.random() < 0.2:
            style = replace(style, box_color=BLACK, box_opacity=rng.uniform(0.55, 1))
        else:
            style = replace(style, stroke_width=stroke_width, shadow_offset=rng.choice([0, 0, 2]))
        return replace(style, vertical=self.category == "vertical")

    def _sample_lines(self, previous: list[str]) -> list[str]:
        rng = self.rng
        if self.category == "similar":
            if previous:
                return [sample_similar_sentence(rng, line) for line in previous]
            if self.script == "latin":
                return [expand_template(rng, "{Go to room|It leaves at|Step} {214|6:35|17}, Tom.")]
        count = 2 if rng.random() < self.two_line_probability else 1
        if self.category in ("roll-up", "ruby", "covered", "bilingual", "typed"):
            count = 1
        lines: list[str] = []
        while len(lines) < count:
            line = sample_sentence(rng, self.script)
            if self.category == "marks":
                line = rng.choice(_MARKS[self.script]).format(line.rstrip(".,"))
            if self._fits_frame(line) and line not in previous + lines:
                lines.append(line)
        while self.category == "bilingual" and len(lines) < 2:
            if self._fits_frame(line := sample_sentence(rng, "latin")):
                lines.append(line)
        return lines

    def _fits_frame(self, line: str) -> bool:
        extent = self.clip.size[1] if self.style.vertical else self.clip.size[0]
        return load_font(self.style.font, self.style.size).getlength(line) < 0.84 * extent

    def _add_cue(self, first: int, stop: int, text: str) -> None:
        width, height = self.clip.size
        lines = text.split("\n")
        pitch = round(1.4 * self.style.size)
        top = self.bottom - len(lines) * pitch
        if self.category == "moved" and self.rng.random() < 0.3:
            top = 0.1 * height
        if self.category == "fade":  # The cue's times are those of half opacity.
            first, stop = first - _FADE_FRAMES // 2 + 1, stop + _FADE_FRAMES // 2 - 1
        for row, line in enumerate(lines):
            style = self.style
            if self.category == "bilingual" and row:
                style = replace(style, size=round(0.75 * style.size))
            sprite = render_line(line, style)
            x, y = self.left or (width - sprite.size[0]) / 2, top + row * pitch
            if style.vertical:
                x, y = self.column_right - (row + 1) * sprite.size[0], 0.06 * height
            layer = Layer(
                sprite, first, make_static_transforms(x, y, stop - first), line, "subtitle"
            )
            layer.animate = self._build_animation(layer)
            layer.partial = self.category == "typed"
            if self.category == "covered":
                self._add_covered_line(layer)
            if self.category == "ruby":
                self._add_ruby(layer)
            self.clip.layers.append(layer)

    def _build_animation(self, layer: Layer) -> Callable[[int], np.ndarray] | None:
        image, frame_count = layer.sprite.image, len(layer.transforms)

        def draw_typed(offset: int) -> np.ndarray:
            count = 1 + round(len(layer.text) * offset / (0.55 * frame_count))
            return render_line(layer.text, self.style, count).image

        def draw_faded(offset: int) -> np.ndarray:
            opacity = min(offset + 1, frame_count - offset, _FADE_FRAMES) / _FADE_FRAMES
            return (image * (1, 1, 1, opacity)).astype(np.uint8)

        def draw_karaoke(offset: int) -> np.ndarray:
            column = round(image.shape[1] * offset / frame_count)
            sung = render_line(layer.text, replace(self.style, color=(255, 140, 40))).image
            return np.hstack([sung[:, :column], image[:, column:]])

        return {"typed": draw_typed, "fade": draw_faded, "karaoke": draw_karaoke}.get(self.category)

    def _add_covered_line(self, cover: Layer) -> None:
        """Add an older subtitle whose ends show on both sides of `cover`'s box."""
        style = Style(FONTS["chinese"][0], self.style.size, stroke_width=1)
        length = cover.sprite.size[0] // style.size + self.rng.randint(2, 5)
        text = "".join(sample_sentence(self.rng, "chinese") for _ in range(length))[:length]
        sprite = render_line(text, style)
        x, y = (self.clip.size[0] - sprite.size[0]) / 2, cover.transforms[0, 1, 2]
        transforms = make_static_transforms(x, y, len(cover.transforms))
        self.clip.layers.append(Layer(sprite, cover.first, transforms, text, "scene", True))

    def _add_ruby(self, base: Layer) -> None:
        """Add half-size kana above each run of Han characters."""
        size = self.style.size
        style = replace(self.style, size=size // 2, stroke_width=1, box_color=None)
        is_han = [False, *("一" <= character <= "鿿" for character in base.text), False]
        edges = np.flatnonzero(np.diff(is_han)).reshape(-1, 2)
        left, top = base.transforms[0, :2, 2] + base.sprite.box[:2]
        for start, stop in edges:
            text = "".join(self.rng.choices("あかきくしたつとなまやよりんう", k=2 * (stop - start)))
            sprite = render_line(text, style)
            x = left + (start + stop) / 2 * size - sprite.size[0] / 2
            transforms = make_static_transforms(x, top - sprite.size[1], len(base.transforms))
            self.clip.layers.append(Layer(sprite, base.first, transforms, text, "scene", True))

    def _add_roll_up(self) -> None:
        """Show each line on the bottom row for one cue, and on the row above for the next."""
        cues, pitch = self.clip.cues, round(1.4 * self.style.size)
        for (first, stop, line), following in zip(cues, [*cues[1:], cues[-1]]):
            transforms = make_static_transforms(
                self.left or 0, self.bottom - pitch, following[1] - first
            )
            progress = (np.arange(len(transforms)) - (stop - first) + 1) / _SCROLL_FRAMES
            transforms[:, 1, 2] -= pitch * progress.clip(0, 1)
            if first > cues[0][0]:
                entry = (np.arange(len(transforms)) + 1) / _SCROLL_FRAMES
                transforms[:, 1, 2] += pitch * (1 - entry.clip(0, 1))
            sprite = render_line(line, self.style)
            self.clip.layers.append(Layer(sprite, first, transforms, line, "subtitle"))
        cues[1:] = [(*cue[:2], f"{before[2]}\n{cue[2]}") for before, cue in pairwise(cues)]

    def _add_watermark(self) -> None:
        rng, (width, height) = self.rng, self.clip.size
        text = expand_template(rng, rng.choice([*SIGNS, "{News|Kino|Sport}{ 24|.tv| HD}"]))
        style = Style(rng.choice(FONTS["latin"]), max(10, min(width, height) // 22), stroke_width=1)
        sprite = render_line(text, style)
        x = 4 if self.column_right > width / 2 else width - sprite.size[0] - 4
        transforms = make_static_transforms(x, 4, self.clip.frame_count)
        self.clip.layers.append(Layer(sprite, 0, transforms, text, "watermark"))

    def _add_clock(self) -> None:
        width, height = self.clip.size
        style = Style("DejaVuSansMono.ttf", min(width, height) // 22, box_color=BLACK)
        origin = self.rng.randrange(600, 3000)
        for first in range(0, self.clip.frame_count, FRAME_RATE):
            text = "{}:{:02}".format(*divmod(origin + first // FRAME_RATE, 60))
            frame_count = min(FRAME_RATE, self.clip.frame_count - first)
            transforms = make_static_transforms(0.85 * width, 0.12 * height, frame_count)
            self.clip.layers.append(
                Layer(render_line(text, style), first, transforms, text, "scene")
            )

    def _set_degradation(self) -> None:
        rng, clip = self.rng, self.clip
        if self.category == "jitter":
            clip.jitter, clip.noise = rng.uniform(0.7, 1.6), 4
        if self.category == "noise":
            clip.noise, clip.crf = rng.uniform(8, 16), 27
        if self.category == "compressed":
            clip.crf = rng.randint(35, 40)
        clip.interlaced = self.category == "interlaced"
