"""TESTR's two decoders, started from proposed polygons so that they have little left to learn."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.models.layers.character_table import CharacterTable
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.mlp import FP32MLP, build_offset_head
from vtspot.models.layers.polygons import (
    get_attention_bias,
    get_grid_points,
    get_text_heights,
    pool_polygons,
    sample_features,
)
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.layers.weight_init import zero_residual_branches
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

from .dual_decoder import CompositeQueries, FactorizedLayer, encode_character_positions
from .proposals import Proposals

# A layer moves a point by its head's output times this fraction of the text's height.
STEP_SCALE = 0.25


@MODELS.register_module()
class OutlineDualDecoder(nn.Module):
    """Replaces :class:`DualDecoder` after :class:`PeakProposals`.

    Each point query attends around its own point, and refines it. Each character query stands for a
    step along the final polygon, and starts from the features there. Train them with CTC.

    Args:
        sizes: Those of every layer.
        num_layers: In each decoder.
        num_points: The vertices of a polygon, as many as the proposals have.
        reader: A :class:`ConvDecoder`. Its columns are the character queries.
        dict_file: The alphabet.
    """

    bezier = False

    def __init__(
        self, sizes: LayerSizes, num_layers: int, num_points: int, reader: dict, dict_file: str
    ) -> None:
        super().__init__()
        width, self.num_heads = sizes.embed_dims, sizes.num_heads
        self.alphabet, self.num_points = Alphabet.from_file(dict_file), num_points
        shared = {"channels": width, "alphabet": self.alphabet}
        self.reader = MODELS.build(reader, default_args=shared)
        self.max_length = self.reader.steps
        self.point_embed = nn.Parameter(torch.randn(num_points, width))
        self.from_proposal, self.from_point = nn.Linear(width + 1, width), nn.Linear(width, width)
        self.from_shape = FP32MLP(3, width, width, num_layers=2)
        self.point_layers = nn.ModuleList(FactorizedLayer(sizes) for _ in range(num_layers))
        self.char_layers = nn.ModuleList(FactorizedLayer(sizes) for _ in range(num_layers))
        zero_residual_branches(self.char_layers)
        self.score_head = build_offset_head(width, 1, num_layers=1)
        self.point_head = build_offset_head(width, 2)
        char_positions = encode_character_positions(self.max_length, width)
        self.register_buffer("char_positions", char_positions, persistent=False)

    @property
    def classifier(self) -> CharacterTable:
        return self.reader.classifier

    def forward(self, memory: Memory, proposals: Proposals) -> list[CompositeQueries]:
        polygons, image_sizes = proposals.polygons, memory.valid_sizes[:, None, None]
        bias = get_attention_bias(polygons)

        def attend(layer: nn.Module, queries: Tensor, positions: Tensor, points: Tensor) -> Tensor:
            """Let queries (B, Q, K, C) attend within one text height of their points."""
            sides = 2 * get_text_heights(polygons).expand_as(points)
            boxes = torch.cat([points / image_sizes, sides / image_sizes], 3)
            mask = bias.repeat_interleave(int(points.shape[2]) * self.num_heads, 0)
            return layer(queries, positions, boxes, memory, mask)

        features = self.point_embed + self.from_proposal(proposals.initial_content)[:, :, None]
        located = []
        for layer in self.point_layers:
            height = get_text_heights(polygons)
            shape = (polygons - polygons.mean(2, keepdim=True)) / height
            positions = self.from_shape(
                torch.cat([shape, height.log().expand_as(shape)[..., :1]], 3)
            )
            sampled = self.from_point(sample_features(memory.finest_output, polygons))
            features = attend(
                layer,
                F.layer_norm(features + sampled + positions, [self.from_point.out_features]),
                positions,
                polygons,
            )
            refined = polygons + STEP_SCALE * height * self.point_head(features)
            logits = proposals.logits[..., None] + self.score_head(features)[..., 0]
            located.append((logits, refined / image_sizes, features))
            polygons = refined.detach()

        pooled = pool_polygons(memory.finest_input, polygons, self.reader.bins)
        features = self.reader.extract_features(pooled)
        features = features.reshape(*polygons.shape[:2], self.max_length, -1)
        steps, layers = get_grid_points(polygons, 1, self.max_length)[:, :, 0], []
        for layer, location in zip(self.char_layers, located):
            features = attend(layer, features, self.char_positions, steps)
            layers.append(CompositeQueries(*location, features))
        return layers
