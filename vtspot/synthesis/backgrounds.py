"""Images without text: crops of photographs, and procedural patterns."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from vtspot.errors import InputError

from .chance import Chance
from .vocabulary import is_in_split

LONGEST_SIDE = 1280


class Backgrounds:
    """Samples background images.

    Args:
        photos: Photographs with no text in them. Without any, all backgrounds are procedural.
        split: ``train`` or ``test``. They have no photograph in common.
    """

    def __init__(self, photos: Iterable[Path] = (), split: str | None = None) -> None:
        self.photos = sorted(photo for photo in photos if is_in_split(photo.stem, split))

    def verify_files(self) -> None:
        """Raise `InputError` for an undecodable photograph now, and not when it is sampled."""
        for path in self.photos:
            with _open_photo(path) as photo:
                photo.verify()

    def sample_image(self, rng: Chance, width: int, height: int) -> np.ndarray:
        """Return a BGR image (height, width, 3)."""
        if not self.photos or rng.bernoulli(0.15):
            return render_pattern(rng, width, height)
        photo = _load_photo(rng.choice(self.photos))
        max_scale = min(photo.shape[1] / width, photo.shape[0] / height)
        scale = min(max_scale, 1.5) * rng.uniform(0.5, 1)
        crop_width, crop_height = max(int(width * scale), 1), max(int(height * scale), 1)
        left = rng.randint(0, photo.shape[1] - crop_width)
        top = rng.randint(0, photo.shape[0] - crop_height)
        return cv2.resize(photo[top : top + crop_height, left : left + crop_width], (width, height))


@lru_cache(1500)
def _load_photo(path: Path) -> np.ndarray:
    with _open_photo(path) as photo:
        photo.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        return cv2.cvtColor(np.asarray(photo.convert("RGB")), cv2.COLOR_RGB2BGR)


@contextmanager
def _open_photo(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as photo:
            yield photo
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(path, "is not a readable image") from error


def render_gradient(rng: Chance, width: int, height: int, amplitude: float) -> np.ndarray:
    """Return a BGR image of one colour whose luma varies smoothly by up to `amplitude`."""
    offsets = (rng.sample_uint8(3, 3, 1).astype(np.float32) - 128) * (amplitude / 128)
    return cv2.resize(cv2.convertScaleAbs(rng.sample_color() + offsets), (width, height))


def render_pattern(rng: Chance, width: int, height: int) -> np.ndarray:
    """Return hard negatives for a detector: rows of boxes, ellipses, polygons and polylines."""
    image = render_gradient(rng, width, height, 60)
    long_side = max(width, height)
    for _ in range(rng.randint(2, 6 + long_side // 30)):
        color = rng.sample_color().tolist()
        x, y = rng.randrange(width), rng.randrange(height)
        size = round(rng.log_uniform(4, max(long_side / 3, 8)))
        thickness = rng.choice((-1, -1, 1, 2, 3))
        box_width, box_height = (max(round(size * rng.log_uniform(0.15, 1.5)), 1) for _ in "xy")
        shape = rng.choice(("box", "box", "ellipse", "polygon", "polyline"))
        repeat_count = rng.randint(2, 9) if size < 50 and rng.bernoulli(0.5) else 1
        step_x = round(box_width * rng.uniform(1.3, 3)) + 2
        step_y = round(rng.symmetric_triangular(0.2) * size)
        offsets = rng.sample_uint8(rng.randint(3, 6), 2) * (size / 128)
        for _ in range(repeat_count):
            points = (offsets + np.array([x, y])).astype(np.int32)
            if shape == "box":
                cv2.rectangle(image, (x, y), (x + box_width, y + box_height), color, thickness)
            elif shape == "ellipse":
                axes = (box_width // 2 + 1, box_height // 2 + 1)
                cv2.ellipse(image, (x, y), axes, 0, 0, 360, color, thickness, cv2.LINE_AA)
            elif shape == "polygon":
                cv2.fillPoly(image, [points], color, cv2.LINE_AA)
            else:
                cv2.polylines(image, [points], False, color, abs(thickness), cv2.LINE_AA)
            x, y = x + step_x, y + step_y
    return image
