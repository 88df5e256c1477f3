"""Multi-scale deformable attention."""

from typing import Any

import torch
from mmcv.ops import MultiScaleDeformableAttention
from torch import Tensor

from vtspot.models.ops.deformable_attention import sample_levels
from vtspot.models.ops.dropout import apply_dropout
from vtspot.models.ops.linear import apply_linear


class DeformableAttention(MultiScaleDeformableAttention):
    """mmcv's module, batch first, with a fused CPU operator and no GPU synchronization.

    Under autocast the projections run in 16 bits and the sampling in fp32: mmcv's CUDA kernel
    has no bf16, and in fp16 it rounds the sampling locations.
    """

    def forward(self, query: Tensor, value: Tensor, **arguments: Any) -> Tensor:
        """Let queries (B, Q, C) sample the tokens (B, S, C) around their reference points."""
        if torch.jit.is_tracing():
            return super().forward(query, value=value, **arguments)
        shapes, padding = arguments["spatial_shapes"], arguments["key_padding_mask"]
        by_head, by_point = (self.num_heads, -1), (self.num_levels, self.num_points)
        value = apply_linear(self.value_proj, value).float()
        if padding is not None:
            value = value.masked_fill(padding[..., None], 0)
        encoded = query + arguments["query_pos"]
        weights = apply_linear(self.attention_weights, encoded).float().unflatten(2, by_head)
        offsets = apply_linear(self.sampling_offsets, encoded).float().unflatten(2, by_head)
        locations = self._add_offsets(arguments["reference_points"], offsets, shapes)
        sampled = sample_levels(
            value.unflatten(2, by_head),
            shapes,
            arguments["level_start_index"],
            locations.unflatten(3, (*by_point, 2)),
            weights.softmax(3).unflatten(3, by_point),
        )
        return query + apply_dropout(self.dropout, apply_linear(self.output_proj, sampled))

    def _add_offsets(self, references: Tensor, offsets: Tensor, shapes: Tensor) -> Tensor:
        """Add offsets (B, Q, H, L * P * 2) to points (B, Q, L, 2) or boxes (B, Q, L, 4)."""
        if references.shape[3] == 2:
            steps = 1 / shapes.flip(1)[None, None]
        else:
            steps = references[..., 2:] / (2 * self.num_points)
        # Repeat for each point: broadcasting over a last axis of 2 would not vectorize.
        origins, steps = (
            torch.cat([pairs] * self.num_points, 3).flatten(2)[:, :, None]
            for pairs in (references[..., :2], steps)
        )
        return torch.addcmul(origins, offsets, steps)
