"""What the nano models change of Deformable DETR, to learn from scratch on a CPU."""

nano = dict(
    backbone=dict(
        _delete_=True, type="NanoBackbone", channels=(32, 80, 128, 128), depths=(1, 2, 1, 2)
    ),
    # No group norm: its statistics would depend on how crowded an image is.
    neck=dict(in_channels=[80, 128, 128], out_channels=96, norm_cfg=None, num_outs=3),
    layer_sizes=dict(
        embed_dims=96, feedforward_channels=192, num_heads=4, num_levels=3, dropout=0.0
    ),
    encoder=dict(num_layers=1, strides=[8, 16, 32]),
)
nano_proposals = dict(type="PeakProposals", num_queries=40, train_queries=12, num_points=10)
nano_reader = dict(type="ConvDecoder", bins=(3, 24))
# Polygons are measured in cells of 8 pixels, so those have to span the image exactly.
nano_size = dict(short_side=320, max_size=640, size_multiple=8)
nano_colours = dict(type="ClipColorJitter", brightness=0.15, contrast=0.2, saturation=0.4, hue=0.1)

nano_optim_wrapper = dict(
    _delete_=True,
    type="OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=2e-3, weight_decay=0.05),
    clip_grad=dict(max_norm=10.0),
    # What was pre-trained is only adjusted.
    paramwise_cfg=dict(
        custom_keys={
            name: dict(lr_mult=0.15)
            for name in (
                "backbone",
                "neck",
                "encoder.",
                "guidance",
                "reader",
                "recognizer",
                "char_",
            )
        }
    ),
)
nano_schedule = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=60),
    # With no end of its own, it ends with the last iteration.
    dict(type="LinearLR", start_factor=1, end_factor=0.01, by_epoch=False),
]
