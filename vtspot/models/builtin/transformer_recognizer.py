"""A CTC word recognizer with a convolutional stem and transformer blocks."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.models.layers.convolutions import Residual, build_conv
from vtspot.ocr.spotter import UNREADABLE
from vtspot.registry import MODELS
from vtspot.synthesis.vocabulary import ALPHABET

from .base_recognizer import BaseWordRecognizer, get_content_mask, standardize_crops


@MODELS.register_module()
class BuiltinTransformerRecognizer(BaseWordRecognizer):
    """Recognizes color crops, with one CTC step for every 4 columns.

    Args:
        channels: The channel counts at 16, 8, 4 and 2 rows. The last is also the tokens'.
        num_layers, num_heads, feedforward_channels: Of the transformer.
        alphabet: See :class:`BaseWordRecognizer`.
    """

    def __init__(
        self,
        channels: Sequence[int] = (32, 96, 160, 256),
        num_layers: int = 3,
        num_heads: int = 4,
        feedforward_channels: int = 640,
        alphabet: str = ALPHABET + UNREADABLE,
        **options: Any,
    ) -> None:
        super().__init__(alphabet, in_channels=3, **options)
        c16, c8, c4, embed_dims = channels
        self.backbone = nn.Sequential(
            build_conv(3, c16, stride=2),
            build_conv(c16, c8, stride=2),
            Residual(build_conv(c8, c8)),
            build_conv(c8, c4, stride=(2, 1)),
            Residual(build_conv(c4, c4)),
            Residual(build_conv(c4, c4)),
            build_conv(c4, embed_dims, stride=(2, 1)),
            build_conv(embed_dims, embed_dims, (2, 1), padding=0),
        ).to(memory_format=torch.channels_last)
        self.blocks = nn.Sequential(
            *(EncoderBlock(embed_dims, num_heads, feedforward_channels) for _ in range(num_layers))
        )
        self.norm = nn.LayerNorm(embed_dims)
        self.classifier = nn.Linear(embed_dims, len(self.classes))

    def compute_logits(self, crops: Tensor) -> Tensor:
        crops = standardize_crops(crops, get_content_mask(crops))
        features = self.backbone(crops.contiguous(memory_format=torch.channels_last))
        tokens = features[:, :, 0].transpose(1, 2)  # (N, W / 4, C)
        return self.classifier(self.norm(self.blocks(tokens)))


class EncoderBlock(nn.Module):
    """A pre-norm transformer block on tokens (N, T, C).

    A depthwise convolution encodes relative position, so the block accepts any length T.
    """

    def __init__(self, embed_dims: int, num_heads: int, feedforward_channels: int) -> None:
        super().__init__()
        self.num_heads, self.head_dims = num_heads, embed_dims // num_heads
        self.position = nn.Conv1d(embed_dims, embed_dims, 5, padding=2, groups=embed_dims)
        self.norm1 = nn.LayerNorm(embed_dims)
        self.qkv = nn.Linear(embed_dims, 3 * embed_dims)
        self.projection = nn.Linear(embed_dims, embed_dims)
        self.norm2 = nn.LayerNorm(embed_dims)
        self.mlp = nn.Sequential(
            nn.Linear(embed_dims, feedforward_channels),
            nn.ReLU(inplace=True),
            nn.Linear(feedforward_channels, embed_dims),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.position(tokens.transpose(1, 2)).transpose(1, 2)
        tokens = tokens + self._attend(self.norm1(tokens))
        return tokens + self.mlp(self.norm2(tokens))

    def _attend(self, tokens: Tensor) -> Tensor:
        heads = self.qkv(tokens).reshape(tokens.shape[0], -1, 3 * self.num_heads, self.head_dims)
        queries, keys, values = heads.transpose(1, 2).split(self.num_heads, dim=1)
        attended = F.scaled_dot_product_attention(queries, keys, values)  # (N, heads, T, dims)
        return self.projection(attended.transpose(1, 2).flatten(2))
