"""Word crops that are rendered while the recognizer trains, mixed with real ones."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from vtspot.io.word_crops import read_word_crops
from vtspot.registry import DATASETS
from vtspot.synthesis import Chance, MaterialsMixture, render_crop
from vtspot.synthesis.camera import encode_jpeg

from .caseless import CaselessText
from .word_batches import (
    MAX_WIDTH,
    STRETCH_RANGE,
    WIDTH_STEP,
    Word,
    decode_image,
    get_batch_size,
    get_crop_width,
    get_padded_width,
    resize_crop,
    stack_words,
)

#: The first batch of a worker renders this many times `render_count`, to fill its buffer.
WARMUP_FACTOR = 20


class _WidthBuckets:
    """Words by padded width. At `capacity`, a new word replaces a random one of its bucket."""

    def __init__(self, capacity: float = np.inf) -> None:
        self.words: dict[int, list[Word]] = defaultdict(list)
        self.count, self.capacity = 0, capacity

    def add_crop(self, file: bytes, text: str, is_repeated: bool) -> None:
        crop = decode_image(file)
        width = get_crop_width(crop.shape[1] / crop.shape[0] * np.random.uniform(*STRETCH_RANGE))
        word = Word(resize_crop(crop, int(width)), text, is_repeated)
        bucket = self.words[int(get_padded_width(width))]
        if bucket and self.count >= self.capacity:
            bucket[np.random.randint(len(bucket))] = word
        else:
            bucket.append(word)
            self.count += 1


@DATASETS.register_module()
class RenderedWordBatches(torch.utils.data.Dataset):
    """Random batches like those of :class:`WordBatches`, of rendered and of real crops.

    A GPU trains on a crop in far less time than a core renders one. So each loader worker renders
    a few for each batch into a buffer, and samples the batch from that buffer.

    Args:
        materials: The arguments of :class:`MaterialsMixture`.
        real, real_caseless: Directories or zips with `labels.tsv`. The labels of the second do not
            give the letter case.
        real_ratio: The mean fraction of real crops in a batch.
        columns: The total width of a batch.
        render_count: The number of crops rendered for each batch.
        buffer_size: The number of rendered crops that each worker keeps. One takes about 12 kB.
    """

    def __init__(
        self,
        materials: dict,
        real: Sequence[str] = (),
        real_caseless: Sequence[str] = (),
        real_ratio: float = 0.15,
        columns: int = 112_000,
        render_count: int = 50,
        buffer_size: int = 60_000,
    ) -> None:
        self.mixture = MaterialsMixture(**materials)
        self.real_ratio, self.columns, self.render_count = real_ratio, columns, render_count
        self.real, self.rendered = _WidthBuckets(), _WidthBuckets(buffer_size)
        for sources, label_type in (real, str), (real_caseless, CaselessText):
            for source in sources:
                for file, text in read_word_crops(Path(source)):
                    self.real.add_crop(file, label_type(text), is_repeated=True)

    def __len__(self) -> int:
        """An arbitrary number, since an item's index only seeds its rendering."""
        return 1_000_000

    def __getitem__(self, index: int) -> dict:
        rng = Chance(f"batch/{index}")
        for _ in range(self.render_count * (1 if self.rendered.count else WARMUP_FACTOR)):
            image, text = render_crop(rng, self.mixture.sample_materials(rng))
            self.rendered.add_crop(encode_jpeg(rng, image), text, is_repeated=False)

        sources, widths = (self.real, self.rendered), range(WIDTH_STEP, MAX_WIDTH + 1, WIDTH_STEP)
        counts = np.array([[len(source.words[width]) for source in sources] for width in widths])
        # (widths, sources): the probability that a training crop comes from each bucket.
        ratios = counts / counts.sum(axis=0).clip(min=1) * [self.real_ratio, 1 - self.real_ratio]
        sizes = [get_batch_size(self.columns, width) for width in widths]
        # Every crop of a source is equally likely, though batches of narrow ones hold more.
        [row] = rng.choices(range(len(widths)), (ratios.sum(axis=1) / sizes).tolist())
        sample_counts = np.random.multinomial(sizes[row], ratios[row] / ratios[row].sum())
        words = [
            word
            for source, count in zip(sources, sample_counts)
            for word in rng.choices(source.words[widths[row]], k=count)
        ]
        return stack_words(words, widths[row])
