"""MMOCR's DBNet at a sixteenth of its width, on the prepared images under ./data."""

_base_ = [
    "vtspot::_base_/default_runtime.py",
    "vtspot::_base_/datasets/synth_images.py",
]

model = dict(
    _scope_="mmocr",
    type="DBNet",
    backbone=dict(type="mmdet.ResNet", depth=18, base_channels=4, stem_channels=8, norm_eval=False),
    neck=dict(type="FPNC", in_channels=[4, 8, 16, 32], lateral_channels=16, out_channels=8),
    det_head=dict(
        type="DBHead",
        in_channels=32,
        module_loss=dict(type="DBModuleLoss"),
        postprocessor=dict(type="DBPostprocessor", text_repr_type="quad"),
    ),
    data_preprocessor=dict(
        type="TextDetDataPreprocessor", mean=[128] * 3, std=[64] * 3, pad_size_divisor=32
    ),
)

train_pipeline = [dict(type="LoadClip"), dict(type="ClipFlip"), dict(type="PackTextDetInputs")]
test_pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="ClipResize", short_sides=[64]),
    dict(type="LoadOCRAnnotations", with_polygon=True, with_text=True),
    dict(
        type="PackTextDetInputs", meta_keys=("img_path", "ori_shape", "img_shape", "scale_factor")
    ),
]
train_dataloader = dict(
    dataset={**_base_.synth_images_train, "pipeline": train_pipeline},
    sampler=dict(type="InfiniteSampler"),
    batch_size=2,
)
test_dataloader = val_dataloader = dict(
    dataset={**_base_.synth_images_test, "pipeline": test_pipeline},
    sampler=dict(type="DefaultSampler", shuffle=False),
)
test_evaluator = val_evaluator = {**_base_.synth_images_evaluator, "tasks": ["detection"]}

train_cfg = dict(by_epoch=False, max_iters=60, val_interval=60)
test_cfg = val_cfg = dict()
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=0.02))
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=20), logger=dict(interval=10))
log_processor = dict(by_epoch=False)
randomness = dict(seed=0)
