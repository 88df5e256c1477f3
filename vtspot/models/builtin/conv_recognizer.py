"""A convolutional CTC word recognizer, small enough to train on a CPU."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.models.layers.convolutions import Residual, build_conv
from vtspot.ocr.spotter import UNREADABLE
from vtspot.registry import MODELS
from vtspot.synthesis.crops import HEIGHT
from vtspot.synthesis.vocabulary import BASIC_ALPHABET

from .base_recognizer import (
    BaseWordRecognizer,
    compute_masked_mean,
    get_content_mask,
    standardize_crops,
)

STRIDE = 6  # Pixels per CTC step.
PADDING_BLANK_LOGIT = 30


@MODELS.register_module()
class BuiltinRecognizer(BaseWordRecognizer):
    """Recognizes gray crops. Its output does not depend on their padding or polarity.

    Args:
        channels: The channel counts at 16, 8, 4, 2 and 1 rows.
        dilations: One convolution along the line for each. They replace an LSTM at a lower cost.
        alphabet: See :class:`BaseWordRecognizer`.
    """

    def __init__(
        self,
        channels: Sequence[int] = (24, 56, 96, 144, 192),
        dilations: Sequence[int] = (1, 2, 3, 1, 2, 1),
        alphabet: str = BASIC_ALPHABET + UNREADABLE,
        **options: Any,
    ) -> None:
        super().__init__(alphabet, in_channels=1, **options)
        c16, c8, c4, c2, c1 = channels
        self.backbone = nn.Sequential(
            build_conv(1, c16, (4, 5), padding=(1, 2), stride=(2, 3)),
            build_conv(c16, c8, stride=2),
            Residual(build_conv(c8, c8)),
            build_conv(c8, c4, stride=(2, 1)),
            Residual(build_conv(c4, c4)),
            Residual(build_conv(c4, c4)),
            build_conv(c4, c2, stride=(2, 1)),
            build_conv(c2, c1, (2, 1), padding=0),
        )
        self.context = nn.ModuleList(
            Residual(build_conv(c1, c1, (1, 3), padding=(0, step), dilation=step))
            for step in dilations
        )
        # Script, case and orientation belong to the whole word.
        self.summary = nn.Conv2d(c1, c1, 1)
        self.classifier = nn.Conv2d(c1, len(self.classes), 1)
        self.to(memory_format=torch.channels_last)

    def compute_logits(self, crops: Tensor) -> Tensor:
        mask = get_content_mask(crops)
        crops = _normalize_polarity(standardize_crops(crops, mask), mask)
        features = self.backbone(crops)  # (N, C, 1, W / STRIDE)
        mask = F.max_pool2d(mask, (1, STRIDE), ceil_mode=True)
        for index, layer in enumerate(self.context):
            features = layer(features * mask)
            if index == 1:
                features = features + self.summary(compute_masked_mean(features, mask, (3,)))
        is_blank = torch.arange(len(self.classes), device=crops.device).view(-1, 1, 1) == 0
        padding_logits = PADDING_BLANK_LOGIT * is_blank.to(features.dtype)
        logits = self.classifier(features) * mask + padding_logits * (1 - mask)
        return logits[:, :, 0].transpose(1, 2)


def _normalize_polarity(crops: Tensor, mask: Tensor) -> Tensor:
    """Invert the standardized crops that appear to be dark on light."""
    # Text lies in the middle rows, and has fewer pixels than its background.
    row_weights = 1 / 3 - torch.linspace(-1, 1, HEIGHT, device=crops.device).view(-1, 1).square()
    lightness = compute_masked_mean(crops * (row_weights + 0.05 * crops * crops), mask)
    return torch.where(lightness > 0, crops, -crops)
