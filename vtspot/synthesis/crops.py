"""Word crops as a detector would cut them, for training a recognizer."""

import cv2
import numpy as np

from vtspot.geometry.polygons import get_bounds, get_text_size, rectangle, transform_points
from vtspot.ocr.spotter import UNREADABLE

from .backgrounds import render_gradient
from .camera import Camera
from .chance import Chance, compute_luma
from .lettering import Lettering, bend_lettering
from .materials import Materials
from .paint import alpha_composite, paint_caption, paint_sign, warp_image
from .vocabulary import ALPHABET

HEIGHT = 32
# Rotated by 180 degrees, these characters still look like valid ones.
_ROTATION_AMBIGUOUS = frozenset("0169 8HIMNOSWXZbdlnopqsuxz-.,:'/()[]—«»•×§")


def render_crop(chance: Chance, materials: Materials) -> tuple[np.ndarray, str]:
    """Return a BGR crop at most `HEIGHT` high, and its text.

    Unless the vocabulary is plain, some crops hold several words, some are in another script
    (their text is `UNREADABLE`), and some are upside down or hold no text (theirs is empty).
    """
    rng, is_varied = chance, not materials.vocabulary.plain
    if is_varied and rng.bernoulli(0.025):
        image, text = materials.backgrounds.sample_image(rng, rng.randint(20, 130), HEIGHT), ""
    else:
        image, text = _render_words(rng, materials, is_varied)
    if not set(text) <= {*ALPHABET, " "}:
        text = UNREADABLE
    elif is_varied and len(set(text) - _ROTATION_AMBIGUOUS) > 1 and rng.bernoulli(0.03):
        image, text = cv2.rotate(image, cv2.ROTATE_180), ""
    # The maximum blur shrinks with the crop, so that small text stays legible.
    scale = rng.uniform(0.4, 1) if rng.bernoulli(0.5) else 1
    if scale < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Camera(rng, blur=1.45 * scale**1.4)(image), text


def _render_words(rng: Chance, materials: Materials, is_varied: bool) -> tuple[np.ndarray, str]:
    if materials.crop_word_counts:
        word_count = rng.choice(materials.crop_word_counts)
    else:
        word_count = rng.choice((2, 2, 3)) if is_varied and rng.bernoulli(0.07) else 1
    # Distractors, 0 or 1 of each: a word on either side, and a line above and below.
    words_before, words_after, lines_above, lines_below = (
        int(rng.bernoulli(0.17)) for _ in range(4)
    )
    word_counts = [2] * lines_above + [words_before + word_count + words_after] + [2] * lines_below
    is_foreign = is_varied and rng.bernoulli(0.035)
    margin = rng.uniform(0.15, 0.6)
    lettering = materials.sample_lettering(rng, word_counts, is_foreign, margin=margin)
    is_caption = rng.bernoulli(materials.crop_caption_probability)
    if is_caption:
        lettering = paint_caption(rng, lettering)

    # The background comes first, since the text's colour must contrast with it.
    style = rng.random()
    background = render_gradient(rng, 128, HEIGHT, 25)
    if is_caption or style < 0.45:
        texture = materials.backgrounds.sample_image(rng, 128, HEIGHT)
        alpha = 1 if is_caption or style < 0.15 else rng.uniform(0.1, 0.5)
        background = cv2.addWeighted(texture, alpha, background, 1 - alpha, 0)
    if not is_caption:
        luma = compute_luma(cv2.mean(background))
        lettering = paint_sign(rng, lettering, luma, on_panel=style < 0.11, min_contrast=60)
    if not is_caption and sum(word_counts) < 3 and rng.bernoulli(0.12):
        lettering = bend_lettering(lettering, rng.choice((-1, 1)) * rng.uniform(0.25, 1.2))

    words = lettering.lines[lines_above][words_before : words_before + word_count]
    text = " ".join(word.text for word in words)
    points = np.concatenate([word.polygon for word in words])
    pixels = _crop_with_jitter(rng, lettering, points, len(text))
    image = cv2.resize(background, (pixels.shape[1], HEIGHT))
    alpha_composite(image, pixels)
    return image, text


def _crop_with_jitter(
    rng: Chance, lettering: Lettering, points: np.ndarray, character_count: int
) -> np.ndarray:
    """Crop a randomly padded and tilted box around `points` (N, 2), `HEIGHT` pixels high."""
    width, height = get_text_size(rectangle(*get_bounds(points)))
    max_tilt = min(0.3, 1.1 * height / width)
    tilt = max_tilt * rng.symmetric_triangular(1 if rng.bernoulli(0.3) else 0.2)
    shear = rng.symmetric_triangular(0.45 if rng.bernoulli(0.3) else 0.1)
    perspective = rng.symmetric_triangular(0.4 if rng.bernoulli(0.25) else 0)
    homography = np.array(
        [[1, shear - tilt, 0], [tilt, 1, 0], [perspective / lettering.pixels.shape[1], 0, 1]]
    )
    left, top, right, bottom = get_bounds(transform_points(points, homography)).tolist()
    line_height = max(height, lettering.size / 2)
    max_padding = rng.choice((0.05, 0.1, 0.15, 0.3))
    if bottom - top < line_height * 0.8:  # Do not enlarge a dash or a dot to fill the crop.
        top, bottom = top - line_height / 2, bottom + line_height / 2
    left, top, right, bottom = (
        edge + direction * line_height * rng.uniform(-0.1, max_padding)
        for edge, direction in ((left, -1), (top, -1), (right, 1), (bottom, 1))
    )
    scale_y = HEIGHT / (bottom - top)
    stretched_width = (right - left) * scale_y * rng.log_uniform(0.62, 1.2)
    crop_width = round(max(stretched_width, 8 * character_count, 12))
    scale_x = crop_width / max(right - left, 1)
    to_crop = np.array([[scale_x, 0, -left * scale_x], [0, scale_y, -top * scale_y], [0, 0, 1]])
    pixels = lettering.pixels
    if min(scale_x, scale_y) < 0.55:
        pixels = cv2.blur(pixels, (2, 2))
    return warp_image(pixels, to_crop @ homography, (crop_width, HEIGHT))
