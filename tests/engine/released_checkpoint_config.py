"""A tiny TransDETR run on prepared data in `data`."""

_base_ = ["vtspot::transdetr/transdetr-nano.py"]

model = dict(
    backbone=dict(channels=(8, 8, 8, 8), depths=(1, 1, 1, 1)),
    neck=dict(in_channels=[8, 8, 8], out_channels=32),
    layer_sizes=dict(embed_dims=32, feedforward_channels=8, num_heads=2),
    guidance=dict(num_queries=4, train_queries=4),
    decoder=dict(num_layers=1),
    recognizer=dict(channels=32),
)
load_from = None
pipeline = [dict(type="LoadClip"), dict(type="PackClipInputs")]
train_dataloader = dict(batch_size=1, dataset=dict(data_root="data", pipeline=pipeline))
train_cfg = dict(max_iters=3)
default_hooks = dict(checkpoint=dict(interval=2))
