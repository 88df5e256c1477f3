"""Weight initialization of transformer layers."""

from mmcv.cnn.bricks.transformer import FFN
from mmcv.ops import MultiScaleDeformableAttention
from torch import nn


def init_transformer_weights(layers: nn.Module) -> None:
    """Initialize transformer layers as Deformable DETR does."""
    for parameter in layers.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter)
    for module in layers.modules():
        if isinstance(module, MultiScaleDeformableAttention):
            module.init_weights()


def zero_residual_branches(layers: nn.Module) -> None:
    """Zero each residual branch, so that new layers start as identities on pre-trained features."""
    for module in layers.modules():
        last = None
        if isinstance(module, nn.MultiheadAttention):
            last = module.out_proj
        elif isinstance(module, MultiScaleDeformableAttention):
            last = module.output_proj
        elif isinstance(module, FFN):
            last = module.layers[-2]
        for parameter in last.parameters() if last else ():
            nn.init.zeros_(parameter)
