"""TransDETR's decoder with rotated reference boxes, and empty queries that start from proposals.

Boxes (N, 5) are those of :mod:`vtspot.geometry.rotated`, in cells of the finest level.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F
from mmdet.models.layers import DeformableDetrTransformerDecoderLayer
from torch import Tensor, nn

from vtspot.geometry.rotated import CORNERS
from vtspot.models.layers.attention import DeformableAttention
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.mlp import build_offset_head, build_score_head
from vtspot.models.layers.polygons import (
    get_attention_bias,
    get_reading_vectors,
    sample_features,
)
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.layers.temporal import QueryState
from vtspot.models.layers.weight_init import init_transformer_weights
from vtspot.models.ops.device import copy_to_device
from vtspot.registry import MODELS

from .proposals import Proposals
from .text_queries import RotatedBoxes

# The 5 x 3 points at which a query samples features, as fractions of its box from the center.
SAMPLE_POINTS = [[x, y] for x in (-0.5, -0.17, 0, 0.17, 0.5) for y in (-0.5, 0, 0.5)]
# A layer moves an edge by at most this fraction of the text's height.
MAX_STEP = 0.75


@MODELS.register_module()
class BoxQueryDecoder(nn.Module):
    """Replaces :class:`TextQueryDecoder` after :class:`PeakProposals`.

    A query attends mostly to those near its box. So an empty query quickly learns a low score
    where a text query already tracks the text.
    """

    def __init__(self, sizes: LayerSizes, num_layers: int) -> None:
        super().__init__()
        self.width = width = sizes.embed_dims
        self.layers = nn.ModuleList(
            DeformableDetrTransformerDecoderLayer(**sizes.decoder_cfg) for _ in range(num_layers)
        )
        for layer in self.layers:
            layer.cross_attn = DeformableAttention(**sizes.deformable_cfg)
        init_transformer_weights(self.layers)
        self.empty_position, self.carried = (nn.Parameter(torch.randn(width)) for _ in range(2))
        self.from_proposal = nn.Linear(width + 1, width)
        self.from_box = nn.ModuleList(
            nn.Linear(len(SAMPLE_POINTS) * width + 4, width) for _ in self.layers
        )
        self.score_heads = nn.ModuleList(build_score_head(width) for _ in self.layers)
        self.box_heads = nn.ModuleList(build_offset_head(width, 5) for _ in self.layers)

    def get_empty_state(self, bank_slots: int, proposals: Proposals) -> QueryState:
        """Return one frame's proposals as an initial state."""
        content = self.from_proposal(proposals.initial_content[0]).float()
        queries = torch.cat([self.empty_position.expand_as(content), content], 1)
        return QueryState.from_queries(
            queries, _get_enclosing_boxes(proposals.polygons[0]), bank_slots
        )

    def forward(self, memory: Memory, state: QueryState) -> tuple[RotatedBoxes, QueryState]:
        """Decode one frame, and return the state with its new outputs and boxes."""
        position, content = state.queries[None].chunk(2, dim=2)
        content = content + self.carried * state.ages.clamp(max=1)
        boxes, image_size, outputs = state.references, memory.valid_sizes[0].repeat(2), []
        stages = zip(self.layers, self.from_box, self.score_heads, self.box_heads)
        for layer, from_box, score, refine in stages:
            corners = _get_box_points(boxes, CORNERS.tolist())
            sampled = sample_features(
                memory.finest_output, _get_box_points(boxes, SAMPLE_POINTS)[None]
            )[0].flatten(1)
            shape = [boxes[:, 2:4].log(), boxes[:, 4:].sin(), boxes[:, 4:].cos()]
            content = F.layer_norm(
                content + from_box(torch.cat([sampled, *shape], 1)), [self.width]
            )
            upright = torch.cat([boxes[:, :2], corners.amax(1) - corners.amin(1)], 1) / image_size
            content = layer(
                content,
                value=memory.tokens,
                query_pos=position,
                self_attn_mask=get_attention_bias(corners),
                reference_points=memory.scale_to_levels(upright[None]),
                **memory.attention_kwargs,
            )
            refined = _refine_boxes(boxes, MAX_STEP * torch.tanh(refine(content[0]) / 4))
            outputs.append((score(content[0])[:, 0], refined[:, :4] / image_size, refined[:, 4]))
            boxes = refined.detach()
        state = replace(state, outputs=content[0], references=boxes)
        return RotatedBoxes(*map(torch.stack, zip(*outputs))), state


def _rotate_vectors(vectors: Tensor, angles: Tensor) -> Tensor:
    """Rotate vectors (N, K, 2) clockwise by angles (N,)."""
    (x, y), cos, sin = vectors.unbind(2), angles.cos()[:, None], angles.sin()[:, None]
    return torch.stack([x * cos - y * sin, x * sin + y * cos], 2)


def _get_box_points(boxes: Tensor, fractions: list[list[float]]) -> Tensor:
    """Return the points (N, K, 2) at fractions of each box's sides, counted from its center."""
    offsets = copy_to_device(fractions, boxes.device) * boxes[:, None, 2:4]
    return boxes[:, None, :2] + _rotate_vectors(offsets, boxes[:, 4])


def _get_enclosing_boxes(polygons: Tensor) -> Tensor:
    """Return the boxes around polygons (N, P, 2), rotated to their reading direction."""
    x, y = get_reading_vectors(polygons).unbind(1)
    angles = torch.atan2(y, x + 1e-6)
    aligned = _rotate_vectors(polygons, -angles)
    low, high = aligned.amin(1), aligned.amax(1)
    centers = _rotate_vectors((low + high)[:, None] / 2, angles)[:, 0]
    return torch.cat([centers, (high - low).clamp(min=0.5), angles[:, None]], 1)


def _refine_boxes(boxes: Tensor, steps: Tensor) -> Tensor:
    """Shift, scale and rotate boxes so that their edges move by `steps` (N, 5) of their height."""
    sides, angles = boxes[:, 2:4], boxes[:, 4]
    steps = steps * sides.amin(1, keepdim=True)
    centers = boxes[:, :2] + _rotate_vectors(steps[:, None, :2], angles)[:, 0]
    angles = angles + steps[:, 4] / sides.amax(1)
    sides = (sides * torch.exp(steps[:, 2:4] / sides)).clamp(0.5, 1e4)
    return torch.cat([centers, sides, angles[:, None]], 1)
