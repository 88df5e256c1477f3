"""Transforms that move pixels. Ids, texts and the order of vertices follow them."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from vtspot.geometry.polygons import rectangle, transform_points
from vtspot.registry import TRANSFORMS

from ..videos import ClipLength
from .frames import crop_frame, get_frames, get_polygons, set_polygons, set_warped_image


def _get_size(results: dict) -> np.ndarray:
    """Return the width and height that all frames of a clip share."""
    return np.array(get_frames(results)[0]["img"].shape[1::-1])


def _resize_frame(frame: dict, size: np.ndarray) -> None:
    scale = size / _get_size(frame)
    frame["scale_factor"] = tuple((scale * frame.get("scale_factor", 1)).tolist())
    set_warped_image(frame, cv2.resize(frame["img"], size.tolist()), np.eye(2, 3) * scale[:, None])


@TRANSFORMS.register_module()
class ClipResize(BaseTransform):
    """Scale the short side to one of `short_sides`, or less if the long side passes `max_size`.

    Both sides are then rounded to a `multiple`.
    """

    def __init__(
        self, short_sides: Sequence[int], max_size: float = np.inf, multiple: int = 1
    ) -> None:
        self.short_sides = list(short_sides)
        self.max_size, self.multiple = max_size, multiple

    def transform(self, results: dict) -> dict:
        size = _get_size(results)
        scale = min(np.random.choice(self.short_sides) / size.min(), self.max_size / size.max())
        new_size = np.maximum(np.round(size * scale / self.multiple), 1).astype(int) * self.multiple
        for frame in get_frames(results):
            _resize_frame(frame, new_size)
        return results


@TRANSFORMS.register_module()
class ClipCrop(BaseTransform):
    """Crop a window around the center of a random word, or anywhere if there is no word.

    Args:
        size: The range of each side: integers for pixels, floats for fractions of the image's side.
        keep_whole: Expand the window until it cuts no word. Otherwise cut words become ignored.
    """

    def __init__(self, size: tuple[float, float], keep_whole: bool = True) -> None:
        self.size = size
        self.relative = any(isinstance(limit, float) for limit in size)
        self.keep_whole = keep_whole

    def transform(self, results: dict) -> dict:
        frames, size = get_frames(results), _get_size(results)
        sides = np.random.uniform(*self.size, 2) * (size if self.relative else 1)
        sides = np.clip(np.round(sides), 1, size).astype(int)
        boxes = np.concatenate([frame["gt_bboxes"][~frame["gt_ignored"]] for frame in frames])
        boxes = np.clip(boxes.reshape(-1, 2, 2), 0, size)  # (N, corner, xy)
        boxes = boxes[(boxes[:, 1] > boxes[:, 0]).all(axis=1)]

        lowest, highest = np.zeros(2, int), size - sides
        if len(boxes):
            center = boxes[np.random.randint(len(boxes))].mean(axis=0).astype(int)
            lowest, highest = np.clip([center - sides + 1, center], lowest, highest)
        corner = np.random.randint(lowest, highest + 1)
        window = np.stack([corner, corner + sides])
        if self.keep_whole:
            window = _expand_window(window, boxes)
        for frame in frames:
            crop_frame(frame, *window.ravel())
        return results


def _expand_window(window: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Expand a window (2, 2) until each box (N, 2, 2) lies wholly inside it or outside it."""
    while True:
        touched = ((boxes[:, 0] < window[1]) & (boxes[:, 1] > window[0])).all(axis=1)
        corners = np.concatenate([window, *boxes[touched]])
        expanded = np.stack([np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))]).astype(
            int
        )
        if (expanded == window).all():
            return window
        window = expanded


@TRANSFORMS.register_module()
class ClipFlip(BaseTransform):
    """Mirror left and right. Polygons stay clockwise from the top left of the text as seen.

    The characters are then mirrored and run backwards, which ``flip`` records.
    """

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def transform(self, results: dict) -> dict:
        if np.random.rand() >= self.prob:
            return results
        mirror = np.array([[-1, 0, _get_size(results)[0]], [0, 1, 0]])
        for frame in get_frames(results):
            set_warped_image(frame, cv2.flip(frame["img"], 1), mirror)
            set_polygons(frame, [np.roll(p[::-1], len(p) // 2, 0) for p in get_polygons(frame)])
            frame.update(flip=not frame.get("flip"), flip_direction="horizontal")
        return results


@TRANSFORMS.register_module()
class ClipRotate(BaseTransform):
    """Rotate by up to `max_degrees` either way, on a canvas that grows to hold the whole image."""

    def __init__(self, max_degrees: float = 10, prob: float = 1.0) -> None:
        self.max_degrees = max_degrees
        self.prob = prob

    def transform(self, results: dict) -> dict:
        if np.random.rand() >= self.prob:
            return results
        matrix = cv2.getRotationMatrix2D((0, 0), np.random.uniform(-1, 1) * self.max_degrees, 1)
        corners = transform_points(rectangle(0, 0, *_get_size(results)), matrix)
        matrix[:, 2] = -corners.min(axis=0)
        canvas = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
        # OpenCV counts from the first pixel's center, and polygons from its corner.
        by_centers = matrix.copy()
        by_centers[:, 2] += matrix[:, :2] @ [0.5, 0.5] - 0.5
        for frame in get_frames(results):
            set_warped_image(frame, cv2.warpAffine(frame["img"], by_centers, canvas), matrix)
        return results


@TRANSFORMS.register_module()
class PseudoClip(BaseTransform):
    """Make a clip of an image, as if a camera drifted over it.

    Each frame loses a further margin of up to `max_shift` pixels on two sides, and is stretched
    back to full size. Half the clips run backwards, so that text enters as well as leaves.
    """

    def __init__(self, clip_length: int = 2, max_shift: int = 50) -> None:
        self.clip_length = ClipLength(clip_length)
        self.max_shift = max_shift

    def transform(self, results: dict) -> dict:
        length, size = self.clip_length.get(), _get_size(results)
        limit = np.minimum(self.max_shift, size // (2 * length))  # Half the image always stays.
        shift = np.random.randint(-limit, limit + 1)
        frames = [dict(results) for _ in range(length)]
        for step, frame in enumerate(frames):
            crop_frame(frame, *np.maximum(step * shift, 0), *(size + np.minimum(step * shift, 0)))
            _resize_frame(frame, size)
        return {"frames": frames[:: np.random.choice([1, -1])]}
