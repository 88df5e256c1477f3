"""Feed-forward blocks and prediction heads."""

import math

import torch
from mmcv.cnn.bricks.transformer import FFN
from mmdet.models.layers import MLP
from torch import Tensor, nn

from vtspot.models.ops import linear
from vtspot.models.ops.device import is_eager_cpu
from vtspot.models.ops.dropout import apply_dropout
from vtspot.models.ops.linear import apply_linear

# The focal loss prior: a foreground probability of 0.01.
PRIOR_LOGIT = math.log(0.01 / 0.99)


class ChunkedFFN(FFN):
    """mmcv's feed-forward block, which on a CPU processes long sequences (B, S, C) in chunks."""

    def forward(self, tokens: Tensor) -> Tensor:
        if not is_eager_cpu(tokens) or tokens.shape[1] <= linear.CHUNK_SIZE:
            return super().forward(tokens)
        chunks = tokens.flatten(0, 1).split(linear.CHUNK_SIZE)
        return torch.cat([chunk + self._run_branch(chunk) for chunk in chunks]).view_as(tokens)

    def _run_branch(self, tokens: Tensor) -> Tensor:
        (first, activation, inner_dropout), second, dropout = self.layers
        hidden = apply_dropout(inner_dropout, activation(apply_linear(first, tokens)))
        return apply_dropout(dropout, apply_linear(second, hidden))


class FP32MLP(MLP):
    """An MLP that stays in fp32 under autocast: 16 bits cannot resolve pixel coordinates."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())


def build_score_head(width: int) -> FP32MLP:
    """Return a linear head for one logit, with its bias at `PRIOR_LOGIT`."""
    head = FP32MLP(width, width, 1, num_layers=1)
    nn.init.constant_(head.layers[0].bias, PRIOR_LOGIT)
    return head


def build_offset_head(width: int, out_features: int, num_layers: int = 3) -> FP32MLP:
    """Return a head whose last layer is initialized to zero."""
    head = FP32MLP(width, width, out_features, num_layers)
    nn.init.zeros_(head.layers[-1].weight)
    nn.init.zeros_(head.layers[-1].bias)
    return head
