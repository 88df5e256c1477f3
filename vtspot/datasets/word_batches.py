"""Word crops for the built-in recognizers, loaded a batch at a time."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image

from vtspot.io.word_crops import read_word_crops
from vtspot.registry import DATASETS, FUNCTIONS
from vtspot.synthesis.crops import HEIGHT

WIDTH_STEP = 12  # Few distinct shapes, since convolution kernels are selected for each.
MAX_WIDTH = 480
STRETCH_RANGE = 0.85, 1.2


class Word(NamedTuple):
    """A BGR crop (HEIGHT, W, 3). One that `is_repeated` in training is distorted more."""

    pixels: np.ndarray
    text: str
    is_repeated: bool


@FUNCTIONS.register_module()
def whole_batch(items: list[dict], _scope_: str | None = None) -> dict:
    """Collate for data sets whose items are batches. A ``vtspot::`` config passes `_scope_`."""
    (batch,) = items
    return batch


@DATASETS.register_module()
class WordBatches(torch.utils.data.Dataset):
    """Batches of crops of similar width, in the form of :func:`stack_words`.

    A small network recognizes a crop in less time than MMOCR's pipeline takes to load one, and
    would spend half its own time on padding in batches of mixed widths.

    Args:
        sources: Directories or zips with `labels.tsv`, and how often an epoch holds each. Those
            that are repeated are also distorted more.
        columns: The total width of a batch.
        test_mode: Keep the aspect ratios, and return one crop at a time: metrics count items.
    """

    def __init__(
        self, sources: Sequence[tuple[str, int]], columns: int = 12_000, test_mode: bool = False
    ) -> None:
        self.test_mode = test_mode
        self.crops: list[tuple[bytes, str, bool]] = []
        aspects: list[float] = []
        for source, repeats in sources:
            crops = read_word_crops(Path(source))
            self.crops += [(image, text, repeats > 1) for image, text in crops] * repeats
            aspects += [np.divide(*Image.open(BytesIO(image)).size) for image, _ in crops] * repeats
        rng = np.random.default_rng(0)
        stretch = 1 if test_mode else rng.uniform(*STRETCH_RANGE, len(aspects))
        self.widths = get_crop_width(np.array(aspects) * stretch)
        padded_widths = get_padded_width(self.widths)
        self.batches = []
        for width in np.unique(padded_widths):
            rows = rng.permutation(np.flatnonzero(padded_widths == width))
            size = 1 if test_mode else get_batch_size(columns, width)
            starts = range(0, len(rows), size)
            self.batches += [(width, rows[start : start + size]) for start in starts]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> dict:
        width, rows = self.batches[index]
        words = []
        for row in rows:
            file, text, is_repeated = self.crops[row]
            words.append(Word(resize_crop(decode_image(file), self.widths[row]), text, is_repeated))
        return stack_words(words, width)


def decode_image(file: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)


def resize_crop(crop: np.ndarray, width: int) -> np.ndarray:
    interpolation = cv2.INTER_AREA if len(crop) > 1.4 * HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(crop, (width, HEIGHT), interpolation=interpolation)


def get_crop_width(aspect_ratio: np.ndarray | float) -> np.ndarray:
    return np.clip(HEIGHT * aspect_ratio, 8, MAX_WIDTH).round().astype(int)


def get_padded_width(width: np.ndarray) -> np.ndarray:
    return -(-width // WIDTH_STEP) * WIDTH_STEP


def get_batch_size(columns: int, width: int) -> int:
    return max(columns // max(width, 48), 1)


def stack_words(words: Sequence[Word], width: int) -> dict:
    """Return the input of :class:`CropDistorter`.

    It has BGR ``inputs`` (N, HEIGHT, width, 3) in 8 bits, their ``widths`` (N,) without padding,
    the ``texts``, and the ``strengths`` (N,) of distortion.
    """
    inputs = np.zeros((len(words), HEIGHT, width, 3), np.uint8)
    for row, word in zip(inputs, words):
        row[:, : word.pixels.shape[1]] = word.pixels
    return {
        "inputs": torch.from_numpy(inputs),
        "widths": torch.tensor([word.pixels.shape[1] for word in words]),
        "texts": [word.text for word in words],
        "strengths": torch.tensor([1.0 if word.is_repeated else 0.5 for word in words]),
    }
