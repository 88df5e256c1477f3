"""Colouring lettering, and compositing it over an image."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .chance import Chance, compute_luma
from .lettering import Lettering

ColorLayer = tuple[np.ndarray, ArrayLike]  # A coverage mask (H, W) and a BGR colour.


def paint_layers(lettering: Lettering, layers: Sequence[ColorLayer]) -> Lettering:
    """Colour `lettering` with up to four `layers`, the topmost first."""
    cumulative_masks = [layers[0][0]]
    for mask, _ in layers[1:]:
        cumulative_masks.append(cv2.max(cumulative_masks[-1], mask))
    # A layer is visible where it covers more than those above it, so colour is linear in coverage.
    colors = np.zeros((4, 5), np.float32)
    for index, (_, color) in enumerate(layers):
        colors[:3, index], colors[3, index] = color, 255
    padding = [cumulative_masks[-1]] * (4 - len(cumulative_masks))
    weights = (colors[:, :4] - colors[:, 1:]) / 255
    return replace(lettering, pixels=cv2.transform(cv2.merge(cumulative_masks + padding), weights))


def dilate_mask(mask: np.ndarray, radius: float) -> np.ndarray:
    diameter = 2 * max(round(radius), 1) + 1
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter)))


def make_panel_mask(lettering: Lettering, opacity: int = 255) -> np.ndarray:
    return np.full_like(lettering.pixels, opacity)


def draw_border(lettering: Lettering, inset: int, thickness: int) -> np.ndarray:
    """Return the foreground mask with a rectangular border, as on road signs and plates."""
    height, width = lettering.pixels.shape
    bottom_right = (width - 1 - inset, height - 1 - inset)
    return cv2.rectangle(lettering.pixels.copy(), (inset, inset), bottom_right, 255, thickness)


def paint_sign(
    rng: Chance, lettering: Lettering, background_luma: float, on_panel: bool, min_contrast: float
) -> Lettering:
    """Paint in a sign's style, at least `min_contrast` from the panel or `background_luma`."""
    mask, em = lettering.pixels, lettering.size
    panel_color = rng.sample_color()
    if on_panel:
        background_luma = compute_luma(panel_color)
    if rng.bernoulli(0.1):
        mask = draw_border(lettering, round(em * rng.uniform(0, 0.2)), rng.randint(1, em // 12))
    if rng.bernoulli(0.3):
        mask = cv2.dilate(mask, np.ones((rng.randint(1, 3), rng.randint(2, 3)), np.uint8))
    text_luma = rng.sample_contrasting_luma(background_luma, min_contrast)
    layers: list[ColorLayer] = [(mask, rng.sample_color(text_luma))]
    if rng.bernoulli(0.16):
        stroke = dilate_mask(mask, em * rng.uniform(0.02, 0.08))
        layers.append((stroke, rng.sample_color(rng.sample_contrasting_luma(text_luma, 70))))
        if rng.bernoulli(0.2):  # A stroke with no fill.
            fill_color = rng.sample_color(background_luma)
            layers = [(mask, fill_color), (stroke, rng.sample_color(text_luma))]
    if rng.bernoulli(0.16):
        layers.append(_sample_shadow(rng, layers[-1][0], em, text_luma))
    elif rng.bernoulli(0.05):  # An outer glow.
        layers.append((cv2.blur(mask, (em // 4, em // 4)), layers[0][1]))
    if on_panel:
        layers.append((make_panel_mask(lettering), panel_color))
    painted = paint_layers(lettering, layers)
    if rng.bernoulli(0.25):
        painted.pixels = _apply_opacity_noise(rng, painted.pixels, em)
    return painted


def paint_caption(rng: Chance, lettering: Lettering) -> Lettering:
    """Paint in a subtitle's style: a light fill with a dark stroke, shadow or box."""
    mask, em = lettering.pixels, lettering.size
    fill = rng.choice(((255, 255, 255), (235, 235, 235), (40, 240, 250), rng.sample_color(215)))
    dark_color = rng.sample_color(rng.choice((0, 0, 50)))
    layers: list[ColorLayer] = [(mask, fill)]
    if rng.bernoulli(0.65):
        layers.append((dilate_mask(mask, em * rng.uniform(0.03, 0.1)), dark_color))
    if len(layers) == 1 and rng.bernoulli(0.5):
        layers.append((make_panel_mask(lettering, rng.randint(130, 255)), dark_color))
    elif len(layers) == 1 or rng.bernoulli(0.3):
        layers.append(_sample_shadow(rng, layers[-1][0], em, 255))
    return paint_layers(lettering, layers)


def _sample_shadow(rng: Chance, mask: np.ndarray, em: int, text_luma: float) -> ColorLayer:
    dx, dy = em * rng.uniform(-0.09, 0.09), em * rng.uniform(-0.03, 0.09)
    shifted = cv2.warpAffine(mask, np.array([[1, 0, dx], [0, 1, dy]]), mask.shape[::-1])
    kernel_size = rng.choice((1, em // 12, em // 6))
    luma = text_luma * rng.uniform(0, 0.4) if text_luma > 90 else text_luma + 90
    return cv2.blur(shifted, (kernel_size, kernel_size)), rng.sample_color(luma)


def _apply_opacity_noise(rng: Chance, pixels: np.ndarray, em: int) -> np.ndarray:
    """Attenuate premultiplied `pixels` by value noise of a random cell size, like worn paint."""
    height, width = pixels.shape[:2]
    cell_size = rng.log_uniform(em / 14, em)
    noise = rng.sample_uint8(int(height / cell_size) + 2, int(width / cell_size) + 2)
    amplitude = rng.uniform(0.15, 0.5)
    opacity = cv2.convertScaleAbs(cv2.resize(noise, (width, height)), None, -amplitude, 255)
    return cv2.multiply(pixels, cv2.merge([opacity] * 4), scale=1 / 255)


def alpha_composite(image: np.ndarray, pixels: np.ndarray) -> None:
    """Blend premultiplied BGRA `pixels` into a BGR `image` of the same size, in place."""
    transparency = cv2.cvtColor(~cv2.extractChannel(pixels, 3), cv2.COLOR_GRAY2BGR)
    background = cv2.multiply(image, transparency, scale=1 / 255)
    image[:] = cv2.add(background, cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))


def warp_image(
    pixels: np.ndarray, matrix: np.ndarray, size: tuple[int, int], **options: int
) -> np.ndarray:
    """Warp by `matrix` (3, 3) in polygon coordinates, where 0 is a pixel's edge."""
    return cv2.warpPerspective(pixels, _TO_CENTERS @ matrix @ _TO_EDGES, size, **options)


def make_translation(x: float, y: float) -> np.ndarray:
    """Return a homogeneous matrix (3, 3)."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def make_rotation(angle: float, scale: float = 1) -> np.ndarray:
    """Return a homogeneous matrix (3, 3) that rotates clockwise by `angle` radians and scales."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


_TO_CENTERS, _TO_EDGES = make_translation(-0.5, -0.5), make_translation(0.5, 0.5)
