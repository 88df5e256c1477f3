"""The parts of Deformable DETR that TransDETR and TESTR share."""

_base_ = "default_runtime.py"

model = dict(
    data_preprocessor=dict(
        mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], bgr_to_rgb=True
    ),
    backbone=dict(
        type="mmdet.ResNet",
        depth=50,
        frozen_stages=1,
        norm_cfg=dict(type="BN", requires_grad=False),
        norm_eval=True,
        init_cfg=dict(type="Pretrained", checkpoint="torchvision://resnet50"),
    ),
    neck=dict(
        type="BiasedChannelMapper",
        in_channels=[512, 1024, 2048],
        out_channels=256,
        kernel_size=1,
        norm_cfg=dict(type="GN", num_groups=32),
        act_cfg=None,
        num_outs=4,
    ),
    layer_sizes=dict(
        embed_dims=256, feedforward_channels=1024, num_heads=8, num_levels=4, num_points=4
    ),
    encoder=dict(type="MultiScaleEncoder", num_layers=6, strides=[8, 16, 32]),
    precision="auto",
)

box_loss = dict(
    type="SetLoss",
    costs=dict(
        cls=dict(type="mmdet.FocalLossCost", weight=2.0, eps=1e-8),
        bbox=dict(type="mmdet.BBoxL1Cost", box_format="xywh", weight=5.0),
        iou=dict(type="mmdet.IoUCost", iou_mode="giou", weight=2.0),
    ),
    loss_cls=dict(type="mmdet.FocalLoss", alpha=0.25, gamma=2.0, reduction="none", loss_weight=2.0),
    loss_bbox=dict(type="mmdet.L1Loss", reduction="sum", loss_weight=5.0),
    loss_iou=dict(type="mmdet.GIoULoss", reduction="sum", loss_weight=2.0),
)

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=2e-4, weight_decay=1e-4),
    clip_grad=dict(max_norm=0.1),
    paramwise_cfg=dict(
        custom_keys=dict(
            backbone=dict(lr_mult=0.1),
            reference_points=dict(lr_mult=0.1),
            sampling_offsets=dict(lr_mult=0.1),
        )
    ),
)
# A batch without text leaves the recognizer, or the carrying of queries, without a gradient.
find_unused_parameters = True
