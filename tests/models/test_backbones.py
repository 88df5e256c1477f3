import pytest
import torch
from torch import nn

from tests.models.samples import POLYGON, build_tiny_model
from vtspot.models.backbones import TimmBackbone
from vtspot.models.ops.conv_bn_fusion import fuse_conv_bn


def randomize_norms(module):
    torch.manual_seed(0)
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm2d):
            for tensor in norm.weight.data, norm.running_var:
                tensor.uniform_(0.5, 1.5)
            for tensor in norm.bias.data, norm.running_mean:
                tensor.normal_(0, 0.3)
    return module.eval()


def count_norms(module):
    return sum(isinstance(layer, nn.BatchNorm2d) for layer in module.modules())


class Block(nn.Module):
    """A convolution that is defined before a batch norm, with any data flow between them."""

    def __init__(self, run):
        super().__init__()
        self.conv, self.norm, self.run = nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3), run

    def forward(self, x):
        return self.run(self.conv, self.norm, x)


@pytest.mark.parametrize(
    ("run", "is_fused"),
    [
        (lambda conv, norm, x: norm(conv(x)), True),
        (lambda conv, norm, x: conv(norm(x)), False),
        (lambda conv, norm, x: norm(conv(x).relu_()), False),
        (lambda conv, norm, x: norm(y := conv(x)) + y, False),
        (lambda conv, norm, x: [norm(y := conv(x)), y], False),
        (lambda conv, norm, x: norm(conv(x)) + conv(x), False),
        (lambda conv, norm, x: norm(conv(x)) + norm(x), False),
    ],
)
def test_batch_norm_is_folded_only_as_the_sole_consumer_of_a_convolution(run, is_fused):
    block, images = randomize_norms(Block(run)), torch.randn(1, 3, 4, 4)
    fused = fuse_conv_bn(block, images)
    torch.testing.assert_close(fused(images), block(images))
    assert (count_norms(fused), count_norms(block)) == (0 if is_fused else 1, 1)


@pytest.mark.parametrize("name", ["regnety_002", "efficientnet_b0", "test_resnet", None])
def test_inference_equals_the_plain_backbone(name):
    backbone = dict(_delete_=True, type="TimmBackbone", model_name=name)
    model = randomize_norms(build_tiny_model(POLYGON, {"backbone": backbone} if name else {}))
    images = torch.randn(1, 3, 64, 96)
    with torch.no_grad():
        stages = model.extract_stages(images)
        torch.testing.assert_close(stages, model.backbone(images), atol=1e-4, rtol=1e-3)
    if name in ("test_resnet", None):
        assert count_norms(model._fused_backbone[0]) == 0


def test_timm_backbone_returns_channels_first_maps_of_strides_4_to_32():
    options = dict(embed_dim=12, depths=(1, 1, 1, 1), num_heads=(1, 1, 1, 1), img_size=64)
    backbone = TimmBackbone("swin_tiny_patch4_window7_224", **options)
    shapes = [tuple(level.shape[1:]) for level in backbone(torch.zeros(1, 3, 64, 64))]
    assert shapes == [(12, 16, 16), (24, 8, 8), (48, 4, 4), (96, 2, 2)]
    assert backbone.out_channels == [12, 24, 48, 96]


def test_timm_weights_are_loaded_only_when_training_starts(tmp_path):
    source = randomize_norms(TimmBackbone("test_resnet")).timm_model
    overlay = dict(file=str(tmp_path / "weights.pth"))
    backbone = TimmBackbone("test_resnet", pretrained=True, pretrained_cfg_overlay=overlay)
    head = {"fc.weight": torch.zeros(1000, 96), "fc.bias": torch.zeros(1000)}
    torch.save(source.state_dict() | head, overlay["file"])
    backbone.init_weights()
    torch.testing.assert_close(backbone.timm_model.state_dict(), source.state_dict())
    assert not backbone.train().timm_model.bn1.training
