"""The `layer_sizes` of a model's config."""

from dataclasses import dataclass
from typing import Any

from mmcv.cnn.bricks.transformer import FFN, MultiheadAttention
from torch import nn


@dataclass(frozen=True)
class LayerSizes:
    """The sizes that all transformer layers of a model share, and builders of their sublayers."""

    embed_dims: int = 256
    feedforward_channels: int = 1024
    num_heads: int = 8
    num_levels: int = 4
    num_points: int = 4
    dropout: float = 0.0

    @property
    def deformable_cfg(self) -> dict[str, Any]:
        names = "embed_dims", "num_heads", "num_levels", "num_points", "dropout"
        return {name: getattr(self, name) for name in names} | {"batch_first": True}

    @property
    def attention_cfg(self) -> dict[str, Any]:
        dropouts = {"attn_drop": self.dropout, "proj_drop": self.dropout}
        sizes = {"embed_dims": self.embed_dims, "num_heads": self.num_heads}
        return sizes | dropouts | {"batch_first": True}

    @property
    def ffn_cfg(self) -> dict[str, Any]:
        sizes = {"embed_dims": self.embed_dims, "feedforward_channels": self.feedforward_channels}
        return sizes | {"ffn_drop": self.dropout}

    @property
    def decoder_cfg(self) -> dict[str, Any]:
        attentions = {"self_attn_cfg": self.attention_cfg, "cross_attn_cfg": self.deformable_cfg}
        return attentions | {"ffn_cfg": self.ffn_cfg}

    def build_attention(self) -> MultiheadAttention:
        return MultiheadAttention(**self.attention_cfg)

    def build_ffn(self) -> FFN:
        return FFN(**self.ffn_cfg)

    def build_norms(self, count: int) -> nn.ModuleList:
        return nn.ModuleList(nn.LayerNorm(self.embed_dims) for _ in range(count))
