"""The deformable encoder: from a neck's feature maps to the tokens that queries attend to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models.layers import DeformableDetrTransformerEncoder, SinePositionalEncoding
from torch import Tensor, nn

from vtspot.models.ops.device import copy_to_device
from vtspot.registry import MODELS

from .attention import DeformableAttention
from .mlp import ChunkedFFN
from .sizes import LayerSizes
from .weight_init import init_transformer_weights


@dataclass
class Memory:
    """The encoded cells of L levels, finest first and row by row.

    Attributes:
        tokens: (B, S, C).
        padding: (B, S), true beyond an image's edge; None where the images are of one size.
        shapes: (L, 2) heights and widths.
        valid_ratios: (B, L, 2) the fraction of each level's width and height that is not padding.
        centers: (B, S, 2) each token's x and y, normalized by the size of its image.
        finest_input: (B, C, h, w) the finest level before encoding.
    """

    tokens: Tensor
    padding: Tensor | None
    shapes: Tensor
    valid_ratios: Tensor
    centers: Tensor
    finest_input: Tensor

    def split_images(self) -> list[Memory]:
        """Return one memory for each image of the batch."""
        paddings = [None] * len(self.tokens) if self.padding is None else self.padding.split(1)
        batched = self.tokens, self.valid_ratios, self.centers, self.finest_input
        images = zip(paddings, *(tensor.split(1) for tensor in batched))
        return [Memory(tokens, padding, self.shapes, *rest) for padding, tokens, *rest in images]

    @cached_property
    def finest_output(self) -> Tensor:
        """(B, C, h, w) the finest level's tokens."""
        cell_count = self.finest_input.shape[2] * self.finest_input.shape[3]
        return self.tokens[:, :cell_count].transpose(1, 2).reshape_as(self.finest_input)

    @property
    def valid_sizes(self) -> Tensor:
        """(B, 2) each image's width and height, in cells of the finest level."""
        return self.shapes[0].flip(0) * self.valid_ratios[:, 0]

    def scale_to_levels(self, boxes: Tensor) -> Tensor:
        """Return boxes (B, Q, 4) normalized by the image as (B, Q, L, 4), by each padded level."""
        return boxes[:, :, None] * self.valid_ratios.repeat(1, 1, 2)[:, None]

    @cached_property
    def attention_kwargs(self) -> dict[str, Any]:
        """The keyword arguments that describe the tokens to mmdet's and mmcv's layers."""
        cell_counts = self.shapes[:, 0] * self.shapes[:, 1]
        return {
            "key_padding_mask": self.padding,
            "spatial_shapes": self.shapes,
            "level_start_index": cell_counts.cumsum(0) - cell_counts,
            "valid_ratios": self.valid_ratios,
        }


class _TokenGrid(NamedTuple):
    """What depends only on the sizes of the maps. See :class:`Memory` for the first four."""

    padding: Tensor | None
    shapes: Tensor
    valid_ratios: Tensor
    centers: Tensor
    sines: list[Tensor]


@MODELS.register_module()
class MultiScaleEncoder(DeformableDetrTransformerEncoder):
    """mmdet's deformable encoder, with its position encodings, masks and reference points.

    It never synchronizes with a GPU, so a CUDA graph can capture it.

    Args:
        sizes: Those of every layer.
        num_layers: The number of layers.
        strides: Of the levels that come from the backbone; the neck may add coarser ones.
    """

    def __init__(self, sizes: LayerSizes, num_layers: int, strides: Sequence[int]) -> None:
        layer_cfg = {"self_attn_cfg": sizes.deformable_cfg, "ffn_cfg": sizes.ffn_cfg}
        super().__init__(num_layers, layer_cfg)
        for layer in self.layers:
            layer.self_attn = DeformableAttention(**sizes.deformable_cfg)
            layer.ffn = ChunkedFFN(**sizes.ffn_cfg)
        init_transformer_weights(self.layers)
        self.strides = strides
        self.sines = SinePositionalEncoding(sizes.embed_dims // 2, normalize=True, offset=-0.5)
        self.level_embed = nn.Parameter(torch.randn(sizes.num_levels, sizes.embed_dims))
        self._grid_cache: dict[tuple, _TokenGrid] = {}

    def forward(self, maps: Sequence[Tensor], image_sizes: Tensor | None = None) -> Memory:
        """Encode maps (B, C, h, w). A padded batch gives its images' heights and widths (B, 2)."""
        if image_sizes is None and not torch.jit.is_tracing():
            grid = self._get_cached_grid(maps)
        else:
            grid = self._build_grid(maps, image_sizes)
        tokens = torch.cat([flatten_map(level) for level in maps], 1).float()
        positions = torch.cat(
            [sine + level for sine, level in zip(grid.sines, self.level_embed)], 1
        )
        ratios = grid.valid_ratios.expand(tokens.shape[0], -1, -1)
        centers = grid.centers.expand(tokens.shape[0], -1, -1)
        memory = Memory(tokens, grid.padding, grid.shapes, ratios, centers, maps[0])
        reference_points = centers[:, :, None] * ratios[:, None]
        for layer in self.layers:
            memory.tokens = layer(
                memory.tokens,
                positions,
                reference_points=reference_points,
                **memory.attention_kwargs,
            )
        return memory

    def _get_cached_grid(self, maps: Sequence[Tensor]) -> _TokenGrid:
        """Cache one entry: all frames of a video are of one size."""
        key = maps[0].device, *(level.shape[2:] for level in maps)
        if key not in self._grid_cache:
            self._grid_cache = {key: self._build_grid(maps)}
        return self._grid_cache[key]

    def _build_grid(self, maps: Sequence[Tensor], image_sizes: Tensor | None = None) -> _TokenGrid:
        """Without `image_sizes`, the grid's batch size is 1."""
        # This is the one way to read a shape that stays dynamic in an exported graph.
        shapes = torch.stack([torch._shape_as_tensor(level)[2:] for level in maps])
        shapes = copy_to_device(shapes, maps[0].device)
        if image_sizes is None:
            masks = [torch.zeros_like(level[:1, 0], dtype=torch.bool) for level in maps]
            padding = None
        else:
            masks = self._build_padding_masks(maps, image_sizes)
            padding = torch.cat([mask.flatten(1) for mask in masks], 1)
        valid_sizes = [
            torch.stack([(~mask[:, 0]).float().sum(1), (~mask[:, :, 0]).float().sum(1)], 1)
            for mask in masks
        ]
        centers = [
            get_cell_centers(mask[0]) / size[:, None] for mask, size in zip(masks, valid_sizes)
        ]
        ratios = torch.stack(valid_sizes, 1) / shapes.flip(1)
        sines = [flatten_map(self.sines(mask)) for mask in masks]
        return _TokenGrid(padding, shapes, ratios, torch.cat(centers, 1), sines)

    def _build_padding_masks(self, maps: Sequence[Tensor], image_sizes: Tensor) -> list[Tensor]:
        """Return each level's padding (B, h, w)."""
        masks = []
        for level, stride in zip(maps, self.strides):
            rows, columns = (
                torch.arange(cell_count, device=level.device) * stride >= pixel_counts[:, None]
                for cell_count, pixel_counts in zip(level.shape[2:], image_sizes.T)
            )
            masks.append(rows[:, :, None] | columns[:, None])
        finest = masks[0][None].float()
        extra_levels = maps[len(masks) :]
        return masks + [F.interpolate(finest, level.shape[2:])[0].bool() for level in extra_levels]


def flatten_map(level: Tensor) -> Tensor:
    """Return a map (B, C, h, w) as tokens (B, h * w, C)."""
    return level.flatten(2).transpose(1, 2)


def get_cell_centers(plane: Tensor) -> Tensor:
    """Return x and y (h * w, 2) of the cells of a plane (h, w), row by row."""
    ones = torch.ones_like(plane, dtype=torch.float32)
    return torch.stack([ones.cumsum(1), ones.cumsum(0)], 2).flatten(0, 1) - 0.5
