"""TESTR's two decoders: one query is N control points in one, and M characters in the other."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models.layers import inverse_sigmoid
from torch import Tensor, nn

from vtspot.errors import UsageError
from vtspot.models.layers.attention import DeformableAttention
from vtspot.models.layers.character_table import CharacterTable
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.mlp import build_offset_head, build_score_head
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.layers.weight_init import init_transformer_weights
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

from .guidance import Guidance


class CompositeQueries(NamedTuple):
    """One layer's outputs for Q queries.

    Attributes:
        logits: (B, Q, N), one for each control point.
        points: (B, Q, N, 2) normalized by the image's width and height.
        point_features, char_features: (B, Q, N, C) and (B, Q, M, C).
    """

    logits: Tensor
    points: Tensor
    point_features: Tensor
    char_features: Tensor

    @property
    def embeddings(self) -> Tensor:
        """(B, Q, 2C) of unit length, in which polygon and text count equally."""
        halves = [F.normalize(half.mean(2), dim=2) for half in self[2:]]
        return torch.cat(halves, 2) / math.sqrt(2)


def encode_character_positions(count: int, width: int) -> Tensor:
    """Return the sine encoding (count, width) of the character positions."""
    positions = 2 * math.pi * torch.arange(1, count + 1) / (count + 1e-6)
    phases = positions[:, None] * 10000 ** (-torch.arange(0, width, 2) / width)
    return torch.cat([phases.sin(), phases.cos()], 1)


class FactorizedLayer(nn.Module):
    """Attention within each query, between queries at each sub-index, and then to the image."""

    def __init__(self, sizes: LayerSizes) -> None:
        super().__init__()
        self.intra_attn, self.inter_attn = sizes.build_attention(), sizes.build_attention()
        self.cross_attn = DeformableAttention(**sizes.deformable_cfg)
        self.ffn = sizes.build_ffn()
        self.norms = sizes.build_norms(4)
        init_transformer_weights(self)

    def forward(
        self,
        queries: Tensor,
        positions: Tensor,
        boxes: Tensor,
        memory: Memory,
        bias: Tensor | None = None,
    ) -> Tensor:
        """Update queries (B, Q, K, C). Positions and reference boxes broadcast against them.

        `bias` (B * K * heads, Q, Q) is added to the attention between queries.
        """
        batch, count, length, width = queries.shape
        positions = positions.expand_as(queries).flatten(0, 1)
        within = self.intra_attn(queries.flatten(0, 1), query_pos=positions, key_pos=positions)
        across = self.norms[0](within).reshape(batch, count, length, width).transpose(1, 2)
        across = self.norms[1](self.inter_attn(across.flatten(0, 1), attn_mask=bias))
        flat = across.reshape(batch, length, count, width).transpose(1, 2).flatten(1, 2)
        boxes = boxes.expand(-1, -1, length, -1).flatten(1, 2)
        flat = self.cross_attn(
            flat,
            memory.tokens,
            query_pos=positions.reshape(batch, -1, width),
            reference_points=memory.scale_to_levels(boxes),
            **memory.attention_kwargs,
        )
        return self.norms[3](self.ffn(self.norms[2](flat))).reshape(batch, count, length, width)


@MODELS.register_module()
class DualDecoder(nn.Module):
    """The location and character decoders. All layers share the guiding boxes and the heads.

    Args:
        sizes: Those of every layer.
        num_layers: In each decoder.
        num_points: N, which is even; 8 for Bezier curves.
        bezier: The points are those of two cubic curves, and may lie outside the image.
        max_length: M, the most characters of a text.
        dict_file: The alphabet.
    """

    def __init__(
        self,
        sizes: LayerSizes,
        num_layers: int,
        num_points: int,
        bezier: bool,
        max_length: int,
        dict_file: str,
    ) -> None:
        super().__init__()
        if num_points < 4 or num_points % 2 or (bezier and num_points != 8):
            raise UsageError(
                f"num_points={num_points} must be even and at least 4, and 8 if bezier"
            )
        width = sizes.embed_dims
        self.num_points, self.bezier, self.max_length = num_points, bezier, max_length
        self.alphabet = Alphabet.from_file(dict_file)
        self.point_embed = nn.Parameter(torch.randn(num_points, width))
        self.char_embed = nn.Parameter(torch.randn(max_length, width))
        self.point_layers = nn.ModuleList(FactorizedLayer(sizes) for _ in range(num_layers))
        self.char_layers = nn.ModuleList(FactorizedLayer(sizes) for _ in range(num_layers))
        self.score_head = build_score_head(width)
        self.point_head = build_offset_head(width, 2)
        self.classifier = CharacterTable(width, self.alphabet)
        self.register_buffer("char_positions", encode_character_positions(max_length, width), False)

    def forward(self, memory: Memory, guidance: Guidance) -> list[CompositeQueries]:
        boxes, positions = guidance.boxes[:, :, None], guidance.positions[:, :, None]
        point_features, char_features = (
            embed.expand(*boxes.shape[:2], -1, -1) for embed in (self.point_embed, self.char_embed)
        )
        layers = []
        for point_layer, char_layer in zip(self.point_layers, self.char_layers):
            point_features = point_layer(point_features, positions, boxes, memory)
            points = self._decode_points(self.point_head(point_features), boxes[..., :2])
            char_features = char_layer(char_features, self.char_positions, boxes, memory)
            logits = self.score_head(point_features)[..., 0]
            layers.append(CompositeQueries(logits, points, point_features, char_features))
        return layers

    def _decode_points(self, offsets: Tensor, centers: Tensor) -> Tensor:
        margin = 0.5 if self.bezier else 0.0
        span = 1 + 2 * margin
        return span * (offsets + inverse_sigmoid((centers + margin) / span)).sigmoid() - margin

    def adapt_state_dict(self, weights: dict[str, Tensor], prefix: str) -> list[str]:
        """Keep the character queries that a checkpoint of another `max_length` has in common."""
        name, merged = f"{prefix}char_embed", self.char_embed.detach().cpu().clone()
        saved = weights.get(name)
        if saved is None or len(saved) == len(merged) or saved.shape[1] != merged.shape[1]:
            return []
        kept = min(len(saved), len(merged))
        merged[:kept] = saved[:kept]
        weights[name] = merged
        return [f"{name}: kept {kept} positions, and initialized {len(merged) - kept} new ones"]
