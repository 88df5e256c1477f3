"""Random scenes: signs, screens, subtitles and tickers in front of a moving camera."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds
from vtspot.ocr.spotter import UNREADABLE

from .camera import Camera
from .chance import Chance, compute_luma
from .lettering import Lettering, bend_lettering, resize_lettering
from .materials import Materials
from .paint import (
    make_panel_mask,
    make_rotation,
    make_translation,
    paint_caption,
    paint_layers,
    paint_sign,
)
from .stage import Prop, Stage, WordAnnotation
from .vocabulary import ALPHABET

CAP_HEIGHT = 0.72  # Of a typical font, in ems.


@dataclass(frozen=True)
class SceneOptions:
    """The size and content of a random scene.

    Attributes:
        size: Width and height in pixels.
        frames: The frame count; 1 for an image.
        signs: The minimum and maximum sign count. Signs that do not fit are dropped.
        text_height: The range of the cap height in pixels.
        curved: The probability that a sign follows an arc.
    """

    size: tuple[int, int] = (640, 384)
    frames: int = 1
    signs: tuple[int, int] = (2, 8)
    text_height: tuple[float, float] = (9, 64)
    curved: float = 0.15


def render_scene(
    chance: Chance, materials: Materials, options: SceneOptions
) -> Iterator[tuple[np.ndarray, list[WordAnnotation]]]:
    """Yield each frame's BGR image and word annotations.

    With a plain vocabulary a scene has only short signs, tilted by 30 degrees at most.
    """
    stage = _SceneSampler(chance, materials, options).sample_stage()
    camera = Camera(chance, blur=min(0.09 * options.text_height[0] + 0.3, 1.6))
    alphabet = set(ALPHABET)
    for image, annotations in stage.film():
        words = [
            word if set(word.text) <= alphabet else word._replace(text=UNREADABLE)
            for word in annotations
        ]
        yield camera(image), words


class _SceneSampler:
    """Samples the background, the props and the camera motion of one scene."""

    def __init__(self, rng: Chance, materials: Materials, options: SceneOptions) -> None:
        self.rng, self.materials, self.options = rng, materials, options
        self.is_varied = not materials.vocabulary.plain
        self.width, self.height = options.size
        self.base_speed = min(options.size) / 100  # Pixels per frame.
        overscan = 1.3 if options.frames > 1 else 1
        self.canvas_size = round(self.width * overscan), round(self.height * overscan)
        self.background = materials.backgrounds.sample_image(rng, *self.canvas_size)
        self.occupied_boxes: list[np.ndarray] = []

    def sample_stage(self) -> Stage:
        rng = self.rng
        props = [self._sample_distractor() for _ in range(rng.randint(0, 2))]
        self.occupied_boxes = [get_bounds(prop.project_corners(prop.transform)) for prop in props]
        for _ in range(rng.randint(*self.options.signs)):
            # Up to three attempts: another sign may be small enough to fit.
            props += next(filter(None, (self._sample_sign() for _ in range(3))), [])
        if self.options.frames > 1 and rng.bernoulli(0.4):
            props.append(self._assign_velocity(self._sample_distractor(), 2.5))
        if self.is_varied and self.options.signs[1]:
            props += self._sample_ticker() if rng.bernoulli(0.1) else []
            props += self._sample_subtitles() if rng.bernoulli(0.35) else []
        return Stage(self.background, self._sample_camera_transforms(), self.options.size, props)

    def _sample_camera_transforms(self) -> list[np.ndarray]:
        """Simulate hand-held pan, roll and zoom: a slow sinusoid plus a small fast one."""
        rng, frame_count = self.rng, self.options.frames
        if frame_count == 1:
            return [np.eye(3)]
        limits = [0.13 * self.width, 0.13 * self.height, 0.08, 0.12]
        trajectory = np.zeros((frame_count, 4))
        for axis, limit in enumerate(limits):
            for weight, period in ((1, rng.uniform(40, 160)), (0.03, rng.uniform(6, 14))):
                phase = 2 * np.pi * (np.arange(frame_count) / period + rng.random())
                trajectory[:, axis] += weight * limit * rng.random() * np.sin(phase)
        to_frame = make_translation(self.width / 2, self.height / 2)
        from_canvas = make_translation(-self.canvas_size[0] / 2, -self.canvas_size[1] / 2)
        return [
            to_frame @ make_rotation(roll, 1 + zoom) @ make_translation(x, y) @ from_canvas
            for x, y, roll, zoom in trajectory
        ]

    def _sample_lettering(
        self,
        word_counts: list[int],
        cap_height: float,
        margin: float,
        uppercase_probability: float = 0.5,
    ) -> tuple[Lettering, float]:
        """Return lettering, and the scale factor that brings it to `cap_height`."""
        size = 96 if cap_height > 48 else 40
        is_foreign = self.is_varied and self.rng.bernoulli(0.08)
        lettering = self.materials.sample_lettering(
            self.rng, word_counts, is_foreign, uppercase_probability, size, margin
        )
        return lettering, cap_height / (CAP_HEIGHT * size)

    def _sample_sign(self) -> list[Prop]:
        """Return one sign, or an empty list if it does not fit."""
        rng, (min_height, max_height) = self.rng, self.options.text_height
        is_curved = rng.bernoulli(self.options.curved)
        cap_height = rng.log_uniform(min_height, max_height)
        if self.is_varied and not is_curved and rng.bernoulli(0.1):  # A screen or a notice.
            word_counts = [rng.randint(2, 5) for _ in range(rng.randint(3, 6))]
            cap_height = min(cap_height, rng.uniform(min_height, 2 * min_height))
        else:
            count_choices = (1, 1, 1, 2, 2, 3) if self.is_varied else (1, 1, 1, 2)
            line_count = 1 if is_curved else rng.choice(count_choices)
            word_counts = [rng.choice(count_choices) for _ in range(line_count)]
        lettering, scale = self._sample_lettering(word_counts, cap_height, rng.uniform(0.2, 0.7))
        scale_x = scale * rng.log_uniform(0.65, 1.2)
        height, width = np.multiply(lettering.pixels.shape, (scale, scale_x))
        arc_angle = rng.choice((-1, 1)) * rng.uniform(0.5, 2.2) if is_curved else 0
        homography = self._sample_homography(width)
        sagitta = width * abs(arc_angle) / 8
        half_size = np.abs(homography[:2, :2]) @ (width, height + sagitta) / 2
        if (center := self._reserve_position(*half_size)) is None:
            return []
        left, top, right, bottom = self.occupied_boxes[-1].astype(int)
        mean, std = cv2.meanStdDev(self.background[top : bottom + 1, left : right + 1])
        on_panel = std.max() > rng.uniform(25, 70) or rng.bernoulli(0.2)
        min_contrast = 60 if self.is_varied and cap_height > 16 else 95
        lettering = paint_sign(rng, lettering, compute_luma(mean[:, 0]), on_panel, min_contrast)
        lettering = resize_lettering(lettering, scale_x, scale)
        if is_curved:
            lettering = bend_lettering(lettering, arc_angle)
        to_origin = make_translation(*np.divide(lettering.pixels.shape[1::-1], -2))
        prop = Prop(lettering, make_translation(*center) @ homography @ to_origin)
        if self.options.frames > 1 and rng.bernoulli(0.2):
            start, stop = sorted(rng.sample(range(self.options.frames + 1), 2))
            prop.frames = range(start, stop)
        return [self._assign_velocity(prop, 1) if rng.bernoulli(0.25) else prop]

    def _sample_homography(self, sign_width: float) -> np.ndarray:
        """Return a random rotation, shear and perspective (3, 3) about the origin."""
        tilt_limits = [0.03, 0.1, 0.1, 0.3, 0.5, 0.5]
        if self.is_varied:
            tilt_limits += [0.1, 1.7]
        homography = make_rotation(self.rng.symmetric_triangular(self.rng.choice(tilt_limits)))
        homography[0, 1] += self.rng.symmetric_triangular(0.3)
        homography[2, 0] = self.rng.symmetric_triangular(0.4) / sign_width
        return homography

    def _reserve_position(
        self, half_width: float, half_height: float
    ) -> tuple[float, float] | None:
        """Reserve a free box on the canvas and return its centre, or None if none is found."""
        if 2 * half_width > self.width or 2 * half_height > self.height:
            return None
        for _ in range(12):
            x = self.rng.uniform(half_width, self.canvas_size[0] - half_width)
            y = self.rng.uniform(half_height, self.canvas_size[1] - half_height)
            box = np.array([x - half_width, y - half_height, x + half_width, y + half_height])
            overlaps = (
                (box[:2] < other[2:]).all() and (box[2:] > other[:2]).all()
                for other in self.occupied_boxes
            )
            if not any(overlaps):
                self.occupied_boxes.append(box)
                return x, y
        return None

    def _assign_velocity(self, prop: Prop, speed_factor: float) -> Prop:
        """Give `prop` a constant velocity that passes its current position in the middle frame."""
        speed = self.base_speed * speed_factor
        prop.velocity = (self.rng.uniform(-speed, speed), self.rng.symmetric_triangular(speed))
        offset = np.multiply(prop.velocity, (1 - self.options.frames) / 2)
        prop.transform = make_translation(*offset) @ prop.transform
        return prop

    def _sample_distractor(self) -> Prop:
        """Return a patch of another background, so that a pasted edge does not imply text."""
        rng = self.rng
        width, height = (round(side * rng.uniform(0.06, 0.3)) + 2 for side in self.options.size)
        patch = self.materials.backgrounds.sample_image(rng, width, height)
        pixels = cv2.cvtColor(patch, cv2.COLOR_BGR2BGRA)
        if rng.bernoulli(0.5):
            ellipse = ((width / 2, height / 2), (width, height), 0)
            pixels &= cv2.ellipse(np.zeros_like(pixels), ellipse, (255,) * 4, -1)
        x = rng.uniform(0, self.canvas_size[0] - width)
        y = rng.uniform(0, self.canvas_size[1] - height)
        transform = make_translation(x, y) @ make_rotation(rng.symmetric_triangular(0.4))
        return Prop(Lettering(pixels, [], 0), transform)

    def _sample_caption_height(self) -> float:
        min_height, max_height = self.options.text_height
        return min(max(self.height * self.rng.uniform(0.025, 0.07), min_height), max_height)

    def _sample_subtitles(self) -> list[Prop]:
        rng, cap_height = self.rng, self._sample_caption_height()
        max_word_count = max(round(self.width / cap_height / 7), 1)
        cues, start = [], 0
        while start < self.options.frames:
            word_counts = [rng.randint(1, max_word_count) for _ in range(rng.randint(1, 2))]
            lettering, scale = self._sample_lettering(
                word_counts, cap_height, 0.25, uppercase_probability=0.1
            )
            lettering = resize_lettering(paint_caption(rng, lettering), scale, scale)
            height, width = lettering.pixels.shape[:2]
            left, top = (self.width - width) // 2, round(0.96 * self.height) - height
            frames = range(start, start + rng.randint(10, 50))
            cues.append(Prop(lettering, make_translation(left, top), frames=frames, on_screen=True))
            start = frames.stop + rng.choice((0, 0, 5))
        return cues

    def _sample_ticker(self) -> list[Prop]:
        rng, cap_height = self.rng, self._sample_caption_height()
        speed = self.base_speed * rng.uniform(0.4, 1.2)
        word_count = round((self.width + speed * self.options.frames) / cap_height / 4) + 1
        lettering, scale = self._sample_lettering([min(word_count, 80)], cap_height, 0.25)
        panel_color = rng.sample_color()
        text_color = rng.sample_color(rng.sample_contrasting_luma(compute_luma(panel_color), 100))
        layers = [(lettering.pixels, text_color), (make_panel_mask(lettering), panel_color)]
        lettering = resize_lettering(paint_layers(lettering, layers), scale, scale)
        return [Prop(lettering, np.eye(3), (-speed, 0), on_screen=True)]
