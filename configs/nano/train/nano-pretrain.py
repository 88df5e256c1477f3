"""Pre-training on images for transdetr-nano and testr-nano. It is not a spotter."""

_base_ = [
    "../../_base_/deformable_r50.py",
    "../../_base_/deformable_nano.py",
    "../../_base_/image_validation.py",
    "../../_base_/datasets/synth_images.py",
]

model = dict(
    _base_.nano,
    type="OutlinePretrainer",
    data_preprocessor=dict(type="mmocr.TextDetDataPreprocessor"),
    guidance=_base_.nano_proposals,
    reader=_base_.nano_reader,
    dict_file="{{ fileDirname }}/../../dicts/ascii.txt",
    text_loss=dict(type="CTCTextLoss", loss_weight=4.0),
    test_cfg=dict(_base_.nano_size, score_threshold=0.3),
)

pipeline = [
    dict(type="LoadClip"),
    dict(type="PasteWords"),
    _base_.nano_colours,
    dict(type="PackTextDetInputs"),
]
train_dataloader = dict(
    batch_size=4,
    num_workers=0,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(_base_.synth_images_train, pipeline=pipeline),
)
optim_wrapper = dict(
    _delete_=True,
    type="OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=3e-3, weight_decay=0.05),
    clip_grad=dict(max_norm=10.0),
)
val_holdout = 0.01
train_cfg = dict(type="IterBasedTrainLoop", max_iters=11_200, val_interval=1000)
warm_up, decay = _base_.nano_schedule
param_scheduler = [warm_up, dict(decay, begin=5200)]
default_hooks = dict(
    checkpoint=dict(interval=250, by_epoch=False, save_best="spotting/f", rule="greater")
)
log_processor = dict(by_epoch=False)
