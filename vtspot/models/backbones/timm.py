"""Any model of timm as a backbone."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from vtspot.registry import MODELS


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """A timm model with ``features_only=True``.

    Args:
        model_name: As in ``timm.list_models()``.
        pretrained: Download timm's weights when training starts. Inference never downloads them.
        out_indices: The feature maps to return. The last four have strides 4 to 32 in most models.
        norm_eval: Freeze the batch norm statistics.
        init_cfg: As in any ``BaseModule``.
        timm_options: Further arguments of ``timm.create_model``.

    Attributes:
        out_channels: The channel count of each returned map.
    """

    def __init__(
        self,
        model_name: str,
        pretrained: bool = False,
        out_indices: Sequence[int] = (-4, -3, -2, -1),
        norm_eval: bool = True,
        init_cfg: dict | None = None,
        **timm_options: Any,
    ) -> None:
        import timm  # Takes a second to import.

        super().__init__(init_cfg)
        self.pretrained = pretrained
        self.norm_eval = norm_eval
        timm_options |= {"features_only": True, "out_indices": tuple(out_indices)}
        self._create_model = partial(timm.create_model, model_name, **timm_options)
        self.timm_model = self._create_model()
        self.out_channels = self.timm_model.feature_info.channels()

    def init_weights(self) -> None:
        if self.pretrained:
            self.timm_model.load_state_dict(self._create_model(pretrained=True).state_dict())
        elif self.init_cfg:
            super().init_weights()

    def train(self, mode: bool = True) -> TimmBackbone:
        super().train(mode)
        for module in self.modules():
            if self.norm_eval and isinstance(module, _BatchNorm):
                module.eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        """Return maps (B, C, h, w) of images (B, 3, H, W)."""
        maps = self.timm_model(images)
        if getattr(self.timm_model, "output_fmt", None) == "NHWC":
            return [level.permute(0, 3, 1, 2) for level in maps]
        return maps
