"""Backgrounds: real video, photographs under a virtual camera, and drawn patterns."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle, groupby, islice
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np

type Size = tuple[int, int]

#: Real videos without subtitles, in ``clips/``. Those in the second list are full of scene text.
VIDEOS = ["yolov4-custom-license_plate.mp4", "cmpt743-video2_c.mp4", "torchcodec-nasa_13013.mp4"]
BUSY_VIDEOS = ["cmpt743-Chili.mp4", "pyscenedetect-goldeneye-vfr-drop3.mp4"]
#: A background image is this much larger than the frame, so that the camera can move.
OVERSCAN = 1.3


class Footage:
    """A source of backgrounds.

    Args:
        data_directory: Holds ``clips/`` and ``total-text/train/``. None gives drawn patterns only.
    """

    def __init__(self, data_directory: Path | None = None) -> None:
        self.data_directory = data_directory
        self.photos = []
        if data_directory:
            self.photos = sorted((data_directory / "total-text/train").glob("*.jpg"))

    def sample_image(self, rng: Random, size: Size, keep_text: bool = False) -> np.ndarray:
        """Return a BGR image of `OVERSCAN` times `size`."""
        width, height = (round(OVERSCAN * side) for side in size)
        if not self.photos or (not keep_text and rng.random() < 0.3):
            return _draw_pattern(rng, width, height)
        path = rng.choice(self.photos)
        image = cv2.imread(str(path))
        if not keep_text:
            _erase_text(image, path.with_suffix(".txt"))
        return _resize_to_cover(image, (width, height))

    def generate_shots(self, rng: Random, size: Size, busy: bool = False) -> Iterator[np.ndarray]:
        """Yield frames without end, with a cut every 1.5 to 5 s. `busy` ones show scene text."""
        while True:
            frame_count = rng.randint(38, 125)
            if self.data_directory and rng.random() < 0.35:
                name = rng.choice(BUSY_VIDEOS if busy else VIDEOS)
                frames = _decode_video(self.data_directory / "clips" / name, size)
                first = rng.randrange(len(frames))
                palindrome = cycle(frames + frames[::-1])
                yield from (f.copy() for f in islice(palindrome, first, first + frame_count))
            else:
                image = self.sample_image(rng, size, keep_text=busy)
                speed = rng.choice([0, 0.5, 1])
                yield from warp_image(image, sample_camera(rng, size, frame_count, speed), size)


def sample_camera(rng: Random, size: Size, frame_count: int, speed: float = 1) -> np.ndarray:
    """Return transforms (N, 3, 3) from a background image to each frame: pan, zoom, roll, shake."""
    generator = np.random.default_rng(rng.getrandbits(32))
    ranges = np.array([0.08 * size[0], 0.08 * size[1], 3, 0.07])
    first_pose, last_pose = generator.uniform(-ranges, ranges, (2, 4))
    poses = np.linspace(first_pose, last_pose, frame_count)
    shake = cv2.GaussianBlur(generator.normal(0, 1, poses.shape), (1, 0), 0, sigmaY=2)
    transforms = np.tile(np.eye(3), (frame_count, 1, 1))
    for transform, (x, y, angle, zoom) in zip(transforms, speed * (poses + shake * (4, 4, 0.3, 0))):
        center = OVERSCAN * np.array(size) / 2 + (x, y)
        transform[:2] = cv2.getRotationMatrix2D(center, angle, 1 + zoom)
        transform[:2, 2] += np.array(size) / 2 - center
    return transforms


def warp_image(image: np.ndarray, transforms: np.ndarray, size: Size) -> Iterator[np.ndarray]:
    for matrix, repeats in groupby(transforms[:, :2].tolist()):
        frame = cv2.warpAffine(image, np.array(matrix), size, borderMode=cv2.BORDER_REPLICATE)
        yield from (frame.copy() for _ in repeats)


@lru_cache(16)
def _decode_video(path: Path, size: Size) -> list[np.ndarray]:
    with av.open(str(path)) as container:
        frames = islice(container.decode(video=0), 150)
        return [_resize_to_cover(frame.to_ndarray(format="bgr24"), size) for frame in frames]


def _resize_to_cover(image: np.ndarray, size: Size) -> np.ndarray:
    scale = max(np.divide(size, image.shape[1::-1]))
    width, height = np.divide(size, scale).astype(int)
    top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    return cv2.resize(image[top : top + height, left : left + width], size)


def _erase_text(image: np.ndarray, annotation_path: Path) -> None:
    """Blur each annotated word. A line of the annotation is ``x1,y1,...,text``."""
    mask = np.zeros(image.shape[:2], np.uint8)
    for line in annotation_path.read_text("utf-8").splitlines():
        numbers = [int(field) for field in line.split(",")[:-1] if field.lstrip("-").isdigit()]
        points = np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2)).astype(np.int32)
        cv2.fillConvexPoly(mask, cv2.convexHull(points), 255)
    mask = cv2.blur(cv2.dilate(mask, np.ones((25, 25))), (13, 13)).astype(np.float32) / 255
    blurred = cv2.blur(cv2.blur(image, (91, 91)), (91, 91))
    image[:] = cv2.blendLinear(blurred, image, mask, 1 - mask)


def _draw_pattern(rng: Random, width: int, height: int) -> np.ndarray:
    generator = np.random.default_rng(rng.getrandbits(32))
    colors = generator.integers(20, 220, (5, 8, 3), np.uint8)
    image = cv2.resize(colors, (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(30):
        corner = generator.integers((width, height))
        points = corner + generator.integers(-height // 4, height // 4, (rng.randint(3, 4), 2))
        color = generator.integers(20, 235, 3).tolist()
        cv2.fillPoly(image, [points.astype(np.int32)], color, cv2.LINE_AA)
    return cv2.GaussianBlur(image, (0, 0), 1.2)
