"""What a config changes to have PVT-Small as its backbone."""

pvt = dict(
    backbone=dict(
        _delete_=True,
        type="mmdet.PyramidVisionTransformer",
        num_layers=[3, 4, 6, 3],
        init_cfg=dict(
            type="Pretrained",
            checkpoint="https://github.com/whai362/PVT/releases/download/v2/pvt_small.pth",
        ),
    ),
    neck=dict(in_channels=[128, 320, 512]),
    recognizer=dict(in_channels=[64, 256, 256, 256]),
)
