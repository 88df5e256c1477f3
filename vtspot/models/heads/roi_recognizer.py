"""TransDETR's recognition branch: fuse the feature maps, pool rotated boxes, and decode."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.geometry.roi_pooling import Size, build_pooling_matrix
from vtspot.models.layers.convolutions import build_conv
from vtspot.models.ops.device import is_eager_cpu
from vtspot.models.ops.linear import CHUNK_SIZE
from vtspot.models.ops.roi_align import pool_rotated_boxes, pool_with_matrix
from vtspot.models.ops.upsampled_convolution import convolve_upsampled
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

# A word's pooled features (C, rows, columns), and its classes.
Example = tuple[Tensor, list[int]]


@MODELS.register_module()
class RoIRecognizer(nn.Module):
    """Recognizes the text in boxes (N, 5) in pixels; see :mod:`vtspot.geometry.rotated`.

    Args:
        in_channels: Of the backbone's finest map, and then of the neck's first maps. With
            none, the neck's first map is pooled as it is, for a backbone that fuses its own.
        channels: Of the fused map.
        bins: Rows and columns that each box is pooled to.
        dict_file: The alphabet.
        decoder: From pooled features to characters.
        loss: On the decoder's logits.
        jitter: Training boxes get Gaussian noise of this fraction of their height.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int,
        bins: Size,
        dict_file: str,
        decoder: dict,
        loss: dict,
        jitter: float = 0.0,
    ) -> None:
        super().__init__()
        self.bins, self.channels, self.jitter = (bins[0], bins[1]), channels, jitter
        self.alphabet = Alphabet.from_file(dict_file)
        self.reduce = nn.ModuleList(build_conv(inputs, channels, 1, 0) for inputs in in_channels)
        if in_channels:
            self.fuse = build_conv(len(in_channels) * channels, channels, bias=True)
        shared = {"channels": channels, "bins": self.bins, "alphabet": self.alphabet}
        self.decoder = MODELS.build(decoder, default_args=shared)
        self.text_loss = MODELS.build(loss)

    def pool_examples(
        self, maps: Sequence[Tensor], size: Size, boxes: list[np.ndarray], texts: list[list[str]]
    ) -> list[Example]:
        """Pool each frame's ground-truth boxes, except those whose text is empty or too long."""
        encoded = [
            self.text_loss.encode_texts(each, self.alphabet, self.decoder.steps) for each in texts
        ]
        if not any(rows for rows, _ in encoded):
            return []
        examples: list[Example] = []
        for fused, frame_boxes, (rows, words) in zip(self.fuse_maps(maps).split(1), boxes, encoded):
            if rows:
                pooled = self.pool(fused, size, self._jitter_boxes(frame_boxes[rows]))
                examples += zip(pooled, words)
        return examples

    def _jitter_boxes(self, boxes: np.ndarray) -> np.ndarray:
        if not self.jitter:
            return boxes
        steps = np.random.normal(0, self.jitter, boxes.shape) * boxes[:, 3:4]
        steps[:, 4] /= np.maximum(boxes[:, 2], 1)
        return boxes + steps.astype(np.float32)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Return the summed loss. Give it a whole batch, since the decoder has batch norm."""
        if not examples:
            return self.decoder.classifier.weight.new_zeros(())
        pooled, words = [each for each, _ in examples], [word for _, word in examples]
        return self.text_loss(self.decoder(torch.stack(pooled), words), words)

    def recognize(self, maps: Sequence[Tensor], size: Size, boxes: np.ndarray) -> Tensor:
        """Return the probabilities (N, steps, classes) of the boxes of one frame."""
        if self.reduce and is_eager_cpu(maps[0]):
            matrix = build_pooling_matrix(boxes, self.bins, size, maps[0].shape[2:])
            cells = np.unique(matrix.indices)
            pooled = pool_with_matrix(matrix[:, cells], self._fuse_cells(maps, cells), self.bins)
        else:
            pooled = self.pool(self.fuse_maps(maps), size, boxes)
        return self.predict_characters(pooled)

    def predict_characters(self, pooled: Tensor) -> Tensor:
        return self.decoder(pooled).float().softmax(2)

    def fuse_maps(self, maps: Sequence[Tensor]) -> Tensor:
        """Return (B, C, h, w), the size of the finest map."""
        if not self.reduce:
            return maps[1]
        finest, *coarser = (reduce(level) for reduce, level in zip(self.reduce, maps))
        size, layer = finest.shape[2:], self.fuse[0]
        if not is_eager_cpu(finest):
            upsampled = [F.interpolate(level, size, mode="bilinear") for level in coarser]
            return self.fuse(torch.cat([finest, *upsampled], 1))
        own, *others = layer.weight.split(self.channels, 1)
        parts = (convolve_upsampled(level, kernel, size) for level, kernel in zip(coarser, others))
        # The kernel's gradient is three times as slow in channels-last.
        fused = F.conv2d(finest.contiguous(), own, layer.bias, padding=1)
        return self.fuse[1:](sum(parts, fused))

    def pool(self, fused: Tensor, size: Size, boxes: np.ndarray) -> Tensor:
        """Return (N, C, rows, columns) from a map (1, C, h, w) upsampled to the image's size."""
        return pool_rotated_boxes(fused, size, boxes, self.bins)

    def _fuse_cells(self, maps: Sequence[Tensor], cells: np.ndarray) -> Tensor:
        """Return :meth:`fuse_maps` at some cells alone, (len(cells), C). Text covers few."""
        height, width = maps[0].shape[2:]
        down, right = np.indices((3, 3)).reshape(2, 9) - 1
        rows, columns = cells[:, None] // width + down, cells[:, None] % width + right
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        needed, taps = np.unique(np.where(inside, rows * width + columns, -1), return_inverse=True)
        centers = np.stack([needed % width + 0.5, needed // width + 0.5], 1) / [width, height]
        grid = torch.from_numpy(2 * centers - 1).float()[None, None]
        samples = [
            F.grid_sample(reduce(level).float(), grid, padding_mode="border", align_corners=False)
            for reduce, level in zip(self.reduce, maps)
        ]
        table = torch.cat([sample[0, :, 0].T for sample in samples], 1)
        table[needed < 0] = 0
        layer = self.fuse[0]
        kernel = layer.weight.permute(0, 2, 3, 1).flatten(1)
        chunks = torch.from_numpy(taps.reshape(-1, 9)).split(CHUNK_SIZE // 4)
        fused = torch.cat(
            [F.linear(table[chunk].flatten(1), kernel, layer.bias) for chunk in chunks]
        )
        return self.fuse[1:](fused[:, :, None, None]).flatten(1)
