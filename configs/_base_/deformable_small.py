"""The trunk that testr-small and transdetr-small share: the nano design, four times as large."""

_base_ = "shipped_scenes.py"

small = dict(
    data_preprocessor=dict(type="WindowPreprocessor"),
    backbone=dict(
        _delete_=True, type="NanoBackbone", channels=(64, 160, 256, 256), depths=(2, 4, 4, 3)
    ),
    neck=dict(in_channels=[160, 256, 256], out_channels=128, norm_cfg=None, num_outs=3),
    layer_sizes=dict(
        embed_dims=128, feedforward_channels=384, num_heads=4, num_levels=3, dropout=0.0
    ),
    encoder=dict(num_layers=2, strides=[8, 16, 32]),
    guidance=dict(type="PeakProposals", num_queries=100, train_queries=48, num_points=16),
)
small_reader = dict(type="ConvDecoder", bins=(4, 32), width=256)
small_size = dict(short_side=800, max_size=1440, size_multiple=32)

_image_transforms = [dict(type="FilterWords"), dict(type="PackTextDetInputs")]
small_image_loader = dict(
    _base_.scene_loader,
    batch_size=40,
    dataset=dict(
        type="ConcatDataset",
        datasets=[
            dict(source, pipeline=[*source.pipeline, *_image_transforms])
            for source in _base_.scene_sources
        ],
    ),
)
small_optim_wrapper = dict(
    _delete_=True,
    type="BF16OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=2e-3, weight_decay=0.05),
    clip_grad=dict(max_norm=10.0),
)
small_schedule = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    # With no end of its own, it ends with the last iteration.
    dict(type="LinearLR", start_factor=1, end_factor=0.01, by_epoch=False),
]
