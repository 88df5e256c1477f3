"""A model's `guidance`: proposals from the encoder's tokens, which initialize the queries.

A guidance module has `num_queries`, `target_builders`, ``forward(memory)``, and
``loss(memory, targets, proposals)``, which returns sums over the batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.models.detectors import DeformableDETR
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy
from mmengine.structures import InstanceData
from torch import Tensor, nn

from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.mlp import build_offset_head, build_score_head
from vtspot.models.layers.sizes import LayerSizes
from vtspot.registry import MODELS

FINEST_ANCHOR_SIZE = 0.05


class Guidance(NamedTuple):
    """The proposals of a :class:`GuidanceGenerator`. Boxes are cx, cy, w, h from 0 to 1.

    Attributes:
        token_logits, token_boxes: (B, S) and (B, S, 4), a proposal from every token.
        tokens: (B, Q) those that score best, in descending order.
        boxes: (B, Q, 4) their boxes, detached.
        positions: (B, Q, C) the encoding of those.
    """

    token_logits: Tensor
    token_boxes: Tensor
    tokens: Tensor
    boxes: Tensor
    positions: Tensor


@MODELS.register_module()
class GuidanceGenerator(nn.Module):
    """TESTR's guidance generator: coarse boxes, and their encoding.

    Args:
        sizes: Those of the model's layers.
        num_queries: The number of proposals kept, which limits the detections in an image.
        proposal_loss: A :class:`SetLoss` on the boxes of all tokens.
        encode_boxes: False gives each query a learned position instead, as in the ablation.
    """

    target_builders = ()

    def __init__(
        self, sizes: LayerSizes, num_queries: int, proposal_loss: dict, encode_boxes: bool = True
    ) -> None:
        super().__init__()
        self.proposal_loss = MODELS.build(proposal_loss)
        self.num_queries, self.width = num_queries, sizes.embed_dims
        self.project = _build_normed_linear(self.width)
        self.score_head = build_score_head(self.width)
        self.box_head = build_offset_head(self.width, 4)
        self.encode_boxes = encode_boxes
        if encode_boxes:
            self.box_encoder = _build_normed_linear(self.width)
        else:
            self.positions = nn.Embedding(num_queries, self.width)

    def forward(self, memory: Memory) -> Guidance:
        anchors = _get_anchors(memory)
        invalid = ((anchors <= 0.01) | (anchors >= 0.99)).any(2, keepdim=True)
        if memory.padding is not None:
            invalid = invalid | memory.padding[..., None]
        features = self.project(memory.tokens.masked_fill(invalid, 0))
        logits = self.score_head(features)[..., 0]
        anchor_logits = torch.log(anchors / (1 - anchors)).masked_fill(invalid, torch.inf)
        box_logits = self.box_head(features) + anchor_logits
        # A token without an anchor proposes no box, so it ranks last.
        ranks = logits.masked_fill(invalid[..., 0], -1e4)
        tokens = ranks.topk(min(self.num_queries, int(logits.shape[1]))).indices
        selected = box_logits.detach().gather(1, tokens[..., None].expand(-1, -1, 4))
        if self.encode_boxes:
            sines = DeformableDETR.get_proposal_pos_embed(selected, self.width // 4)
            positions = self.box_encoder(sines)
        else:
            positions = self.positions(torch.ones_like(tokens).cumsum(1) - 1)
        return Guidance(logits, box_logits.sigmoid(), tokens, selected.sigmoid(), positions)

    def loss(
        self, memory: Memory, targets: Sequence[InstanceData], proposals: Guidance
    ) -> dict[str, Tensor]:
        scores, boxes = (
            proposals.token_logits[..., None],
            bbox_cxcywh_to_xyxy(proposals.token_boxes),
        )
        images = [InstanceData(scores=s, bboxes=b) for s, b in zip(scores, boxes)]
        matches = [self.proposal_loss.match([image], gt)[0] for image, gt in zip(images, targets)]
        return self.proposal_loss(InstanceData.cat(images), targets, matches)


@MODELS.register_module()
class NoGuidance(nn.Module):
    """TransDETR's default: no proposals, for a decoder whose empty queries are learned."""

    num_queries = 0
    target_builders = ()

    def __init__(self, sizes: LayerSizes) -> None:
        super().__init__()

    def forward(self, memory: Memory) -> None:
        return None

    def loss(self, memory: Memory, targets: Sequence, proposals: None = None) -> dict[str, Tensor]:
        return {}


def _build_normed_linear(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))


def _get_anchors(memory: Memory) -> Tensor:
    """Return a box (B, S, 4) at each token's center, twice as large on each coarser level."""
    centers = memory.centers
    index = torch.ones_like(centers[..., :1]).cumsum(1)
    level = (index > memory.attention_kwargs["level_start_index"]).sum(2, keepdim=True) - 1
    return torch.cat([centers, (FINEST_ANCHOR_SIZE * 2 ** level.float()).expand_as(centers)], 2)
