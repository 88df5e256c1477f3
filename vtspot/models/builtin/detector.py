"""A small word detector that segments shrunk text kernels, as DB does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.structures import InstanceData
from mmocr.models.textdet.detectors.base import BaseTextDetector
from mmocr.structures import TextDetDataSample
from torch import Tensor, nn

from vtspot.models.layers.convolutions import Residual, build_conv
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.db_postprocessing import extract_polygons
from vtspot.registry import MODELS

from .export import export_as_ppocr

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


@MODELS.register_module()
class BuiltinDetector(BaseTextDetector):
    """MobileNetV4 up to stride 16, and a feature pyramid with its output at stride 2.

    Only DB's probability map is learnt. Its threshold map plays no part in inference, and
    MMOCR takes longer to draw one than this network takes to learn from it. The targets come from
    :class:`DrawTextKernels`.

    Args:
        thresh, box_thresh, unclip_ratio: How kernels become polygons, as in PP-OCR.
        pretrained: Start the backbone from ImageNet weights, which come from the hub.
        freeze_stem: Do not train strides 2 and 4, which saves a third of each step on a CPU.
    """

    def __init__(
        self,
        thresh: float = 0.5,
        box_thresh: float = 0.68,
        unclip_ratio: float = 1.5,
        pretrained: bool = True,
        freeze_stem: bool = True,
        **options: Any,
    ) -> None:
        import timm  # Slow to import.

        super().__init__(**options)
        self.decoding = {"thresh": thresh, "box_thresh": box_thresh, "unclip_ratio": unclip_ratio}
        self.pretrained, self.freeze_stem = pretrained, freeze_stem
        mobilenet = timm.create_model(BACKBONE)
        self.stem = nn.Sequential(mobilenet.conv_stem, mobilenet.bn1, mobilenet.blocks[0])
        self.stem.requires_grad_(not freeze_stem)
        self.stage8, self.stage16 = mobilenet.blocks[1:3]
        self.context = nn.Sequential(
            build_conv(96, 64, 1, 0),
            *(Residual(build_conv(64, 64, padding=d, dilation=d)) for d in (2, 4)),
        )
        self.merge8 = nn.Sequential(build_conv(64, 48), build_conv(48, 32, 1, 0))
        self.lateral8, self.lateral4 = build_conv(64, 64, 1, 0), build_conv(32, 32, 1, 0)
        self.head = nn.Sequential(build_conv(32, 24), nn.Conv2d(24, 4, 1), nn.PixelShuffle(2))
        nn.init.constant_(self.head[1].bias, -3)
        self.to(memory_format=torch.channels_last)

    def init_weights(self) -> None:
        import timm

        if self.pretrained:
            mobilenet = timm.create_model(BACKBONE, pretrained=True)
            # The inputs are BGR.
            mobilenet.conv_stem.weight.data = mobilenet.conv_stem.weight.flip(1)
            pretrained_modules = (mobilenet.conv_stem, mobilenet.bn1, *mobilenet.blocks[:3])
            for module, source in zip((*self.stem, self.stage8, self.stage16), pretrained_modules):
                module.load_state_dict(source.state_dict())

    def train(self, mode: bool = True) -> BuiltinDetector:
        super().train(mode)
        self.stem.train(mode and not self.freeze_stem)
        return self

    def extract_feat(self, inputs: Tensor) -> Tensor:
        """Map normalised BGR images (N, 3, H, W) to logits (N, 1, H / 2, W / 2)."""
        stride4 = self.stem(inputs.contiguous(memory_format=torch.channels_last))
        stride8 = self.stage8(stride4)
        merged = _upsample_twice(self.context(self.stage16(stride8))) + self.lateral8(stride8)
        return self.head(_upsample_twice(self.merge8(merged)) + self.lateral4(stride4))

    def _forward(self, inputs: Tensor, data_samples: Any = None) -> Tensor:
        return self.extract_feat(inputs).sigmoid()

    def loss(self, inputs: Tensor, data_samples: Sequence[TextDetDataSample]) -> dict[str, Tensor]:
        logits = self.extract_feat(inputs).float()[:, 0]
        maps = np.stack([sample.kernel_maps for sample in data_samples], axis=1)
        kernels, weights = copy_to_device(maps, logits.device).float()  # Each (N, H / 2, W / 2).
        probabilities = logits.sigmoid()
        intersection = (weights * probabilities * kernels).sum()
        total = (weights * (probabilities**2 + kernels**2)).sum()
        return {
            "loss_bce": 3 * F.binary_cross_entropy_with_logits(logits, kernels, weights),
            "loss_dice": 1 - (2 * intersection + 1) / (total + 1),
        }

    def predict(
        self, inputs: Tensor, data_samples: Sequence[TextDetDataSample]
    ) -> Sequence[TextDetDataSample]:
        probabilities = _upsample_twice(self._forward(inputs))[:, 0].cpu().numpy()
        for sample, kernels in zip(data_samples, probabilities):
            polygons, scores = extract_polygons(kernels, *self.decoding.values())
            scale = np.array(sample.get("scale_factor", 1), np.float32)
            rescaled = [(polygon / scale).ravel() for polygon in polygons]
            sample.pred_instances = InstanceData(polygons=rescaled, scores=torch.tensor(scores))
        return data_samples

    def export(self, directory: Path) -> None:
        statistics = {name: getattr(self.data_preprocessor, name) / 255 for name in ("mean", "std")}
        preprocess = {
            "NormalizeImage": {name: v.flatten().tolist() for name, v in statistics.items()}
        }
        decoding = {"name": "DBPostProcess", **self.decoding}
        export_as_ppocr(self, directory, torch.rand(1, 3, 64, 96), [0, 2, 3], preprocess, decoding)


def _upsample_twice(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2, mode="bilinear")
