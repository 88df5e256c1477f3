"""The built-in detector, for one GPU and 16 cores. See docs/training-shipped-models.md."""

_base_ = ["_schedule.py", "../../_base_/shipped_scenes.py"]

model = dict(
    type="BuiltinDetector",
    freeze_stem=False,
    data_preprocessor=dict(
        type="WindowPreprocessor",
        mean=[103.53, 116.28, 123.675],
        std=[57.375, 57.12, 58.395],
        pad_size_divisor=32,
    ),
)

target_transforms = [
    # The visible part of a cut word is still text.
    dict(type="FilterWords", min_visible_ratio=0, min_height=4),
    dict(type="DrawTextKernels"),
    dict(type="PackTextDetInputs", meta_keys=["img_shape", "kernel_maps"]),
]
train_dataloader = dict(
    _base_.scene_loader,
    batch_size=20,
    dataset=dict(
        type="ConcatDataset",
        datasets=[
            dict(source, pipeline=[*source.pipeline, *target_transforms])
            for source in _base_.scene_sources
        ],
    ),
)
val_dataloader = test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="ImageTextDataset",
        data_root=_base_.val_photos,
        test_mode=True,
        pipeline=[dict(type="LoadClip", orient_words=False), dict(type="PackTextDetInputs")],
    ),
)
val_evaluator = test_evaluator = dict(type="mmocr.HmeanIOUMetric")

optim_wrapper = dict(optimizer=dict(lr=1.2e-3, weight_decay=0.03), clip_grad=dict(max_norm=10.0))
train_cfg = dict(max_iters=30_000)
default_hooks = dict(checkpoint=dict(save_best="icdar/hmean"))
