"""TransDETR's decoder: empty queries detect new text, and text queries track known text."""

from dataclasses import replace
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models.layers import DeformableDetrTransformerDecoder, inverse_sigmoid
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy
from mmengine.structures import InstanceData
from torch import Tensor, nn

from vtspot.models.layers.attention import DeformableAttention
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.mlp import FP32MLP, build_offset_head, build_score_head
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.layers.temporal import QueryState
from vtspot.models.layers.weight_init import init_transformer_weights
from vtspot.registry import MODELS


class RotatedBoxes(NamedTuple):
    """What each of L layers predicts for N queries.

    Attributes:
        logits: (L, N).
        boxes: (L, N, 4) cx, cy, w, h before rotation, normalized by the image's width and height.
        angles: (L, N) clockwise radians.
    """

    logits: Tensor
    boxes: Tensor
    angles: Tensor

    def copy_to_cpu(self) -> RotatedBoxes:
        """Return a detached copy, with one transfer from a GPU."""
        packed = torch.cat([self.logits[..., None], self.boxes, self.angles[..., None]], 2)
        packed = packed.detach().cpu()
        return RotatedBoxes(packed[..., 0], packed[..., 1:5], packed[..., 5])

    def split_layers(self) -> list[InstanceData]:
        """Return for each layer the fields that costs and losses read."""
        return [
            InstanceData(scores=logits[:, None], bboxes=bbox_cxcywh_to_xyxy(boxes), angles=angles)
            for logits, boxes, angles in zip(*self)
        ]


@MODELS.register_module()
class TextQueryDecoder(DeformableDetrTransformerDecoder):
    """mmdet's deformable decoder with box refinement, its empty queries and its heads.

    Args:
        sizes: Those of every layer.
        num_layers: The number of layers.
        num_queries: Empty queries, which is the most texts that can be born in one frame.
        max_angle: Predictions stay within this many radians either way. None allows any.
    """

    def __init__(
        self, sizes: LayerSizes, num_layers: int, num_queries: int, max_angle: float | None = None
    ) -> None:
        super().__init__(num_layers, sizes.decoder_cfg, post_norm_cfg=None)
        for layer in self.layers:
            layer.cross_attn = DeformableAttention(**sizes.deformable_cfg)
        width = sizes.embed_dims
        self.max_angle = max_angle
        self.empty_queries = nn.Parameter(torch.randn(num_queries, 2 * width))
        self.reference_points = FP32MLP(width, width, 2, num_layers=1)
        init_transformer_weights(nn.ModuleList([self.layers, self.reference_points]))
        self.score_heads = nn.ModuleList(build_score_head(width) for _ in self.layers)
        self.box_heads = nn.ModuleList(build_offset_head(width, 4) for _ in self.layers)
        self.angle_heads = nn.ModuleList(
            build_offset_head(width, 1, num_layers=1) for _ in self.layers
        )
        # Boxes start out about an eighth of the image wide and high.
        nn.init.constant_(self.box_heads[0].layers[-1].bias[2:], -2)

    def get_empty_state(self, bank_slots: int, proposals: object = None) -> QueryState:
        """Return the initial state of the empty queries. They are learned, and use no proposals."""
        queries, width = self.empty_queries, self.embed_dims
        centers = self.reference_points(queries[:, :width]).sigmoid()
        return QueryState.from_queries(queries, centers, bank_slots)

    def forward(self, memory: Memory, state: QueryState) -> tuple[RotatedBoxes, QueryState]:
        """Decode one frame, and return the state with its new outputs and centers."""
        position, content = state.queries[None].chunk(2, dim=2)
        outputs, refined = super().forward(
            content,
            position,
            memory.tokens,
            reference_points=state.references[None],
            reg_branches=self.box_heads,
            **memory.attention_kwargs,
        )
        # mmdet's boxes are detached, so the heads run again for their gradients.
        bases = [
            F.pad(inverse_sigmoid(state.references), (0, 2)),
            *inverse_sigmoid(refined[:-1, 0]),
        ]
        logits, offsets, angle_logits = (
            torch.stack([head(outputs[index, 0]) for index, head in enumerate(heads)])
            for heads in (self.score_heads, self.box_heads, self.angle_heads)
        )
        boxes = (offsets + torch.stack(bases)).sigmoid()
        angles = (
            angle_logits
            if self.max_angle is None
            else self.max_angle * torch.tanh(angle_logits / 2)
        )
        state = replace(state, outputs=outputs[-1, 0], references=boxes[-1, :, :2].detach())
        return RotatedBoxes(logits[..., 0], boxes, angles[..., 0]), state
