"""Frames from image files: one image, the pages of one, or a directory of frames."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from vtspot.errors import InputError
from vtspot.structures import DEFAULT_FRAME_RATE, Frame, SourceInfo

from .container import VIDEO_SUFFIXES, open_file
from .source import FrameSource, check_size

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    with open_file(path) as file:
        try:
            # Our own size limit is lower than the one that Pillow warns of.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                image = Image.open(file)
            check_size(path, *image.size)
            yield image
        except UnidentifiedImageError as error:
            raise InputError(path, "not an image") from error
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(path, f"cannot be decoded: {error}") from error


def _get_upright_size(path: Path) -> tuple[int, int]:
    with _open_image(path) as image:
        # The base class's method: PNG's own decodes the whole image to look for late metadata.
        is_transposed = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) > 4
        # Pillow reports a TIFF's size upright already.
        return image.size[::-1] if is_transposed and image.format != "TIFF" else image.size


def _convert_to_bgr(image: Image.Image) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Pillow would clip 16-bit grey images to white.
        values = np.asarray(image, np.float32)
        image = Image.fromarray(cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))
    if image.has_transparency_data:
        # Both black and white text show on grey.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "gray"), image.convert("RGBA"))
    return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)


class ImageSource(FrameSource):
    """An image file. Animations and TIFF pages give several frames."""

    def __init__(self, path: Path, start: float | None, end: float | None) -> None:
        super().__init__(SourceInfo(str(path), *_get_upright_size(path)), start, end)

    def _read_frames(self) -> Iterator[Frame]:
        time, size = 0.0, (self.info.width, self.info.height)
        with _open_image(Path(self.info.path)) as image:
            # A camera JPEG's further images are previews and depth maps.
            pages = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
            for index, page in enumerate(pages):
                check_size(self.info.path, *page.size)
                pixels = cv2.resize(_convert_to_bgr(page), size, interpolation=cv2.INTER_AREA)
                duration = page.info.get("duration", 0) / 1000 or 1 / DEFAULT_FRAME_RATE
                yield Frame(
                    index, time, time + duration, pixels, timed=bool(page.info.get("duration"))
                )
                time += duration


def _list_visible(directory: Path) -> list[Path]:
    try:
        return [path for path in directory.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(directory, error.strerror or str(error)) from error


def _list_frame_files(directory: Path) -> list[Path]:
    images = (path for path in _list_visible(directory) if path.suffix.lower() in IMAGE_SUFFIXES)
    return natsorted(images, key=lambda path: path.name, alg=ns.IGNORECASE)


def is_frame_directory(path: Path) -> bool:
    """Tell the frames of one video from a collection: numbered images of one size, and no more."""
    if not path.is_dir():
        return False
    if any(
        entry.is_dir() or entry.suffix.lower() in VIDEO_SUFFIXES for entry in _list_visible(path)
    ):
        return False
    files = _list_frame_files(path)
    if len(files) < 2 or len({re.sub(r"\d+", "#", file.stem.lower()) for file in files}) > 1:
        return False
    sizes = set()
    for file in files:
        try:
            sizes.add(_get_upright_size(file))
        except InputError:
            continue  # A broken frame is reported when the directory is read.
    return len(sizes) == 1


class DirectorySource(FrameSource):
    """The images of a directory, in natural order: 2.jpg comes before 10.jpg."""

    def __init__(self, directory: Path, start: float | None, end: float | None) -> None:
        self._files = _list_frame_files(directory)
        if not self._files:
            raise InputError(directory, "the directory has no images")
        super().__init__(SourceInfo(str(directory), *_get_upright_size(self._files[0])), start, end)
        self.length = len(self._files) / DEFAULT_FRAME_RATE

    def _read_frames(self) -> Iterator[Frame]:
        first = min(int(self.start * DEFAULT_FRAME_RATE), len(self._files) - 1)
        for index, file in enumerate(self._files[first:], first):
            try:
                with _open_image(file) as image:
                    pixels = _convert_to_bgr(image)
                if pixels.shape[:2] != (self.info.height, self.info.width):
                    raise InputError(file, "differs in size from the first frame")
            except InputError as error:
                self.damage = self.damage or f"a frame was left out: {error}"
            else:
                yield Frame(
                    index,
                    index / DEFAULT_FRAME_RATE,
                    (index + 1) / DEFAULT_FRAME_RATE,
                    pixels,
                    timed=False,
                )
