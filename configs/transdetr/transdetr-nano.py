"""A small TransDETR, trained on synthetic videos of signs on a CPU. It comes with weights."""

_base_ = [
    "_base_transdetr_r50.py",
    "../_base_/deformable_nano.py",
    "../_base_/video_validation.py",
    "../_base_/datasets/synth_video.py",
]

model = dict(
    _base_.nano,
    # Each clip is encoded alone. Batch norm would learn to rely on one scene's own statistics.
    backbone=dict(_base_.nano.backbone, norm_eval=True, frozen=True),
    guidance=dict(_base_.nano_proposals, turn_tall=True),
    decoder=dict(_delete_=True, type="BoxQueryDecoder", num_layers=2),
    recognizer=dict(
        in_channels=[],
        channels=96,
        bins=_base_.nano_reader.bins,
        decoder=dict(_delete_=True, type="ConvDecoder"),
        loss=dict(type="CTCTextLoss", loss_weight=2.0),
        jitter=0.07,
    ),
    # The cosine is flat near the target, and a long word that is a little off misses its box.
    box_loss=dict(
        costs=dict(angle=dict(measure="l1", weight=3.0)),
        loss_angle=dict(measure="l1", loss_weight=3.0),
    ),
    checkpoint_frames=False,
    test_cfg=dict(_base_.nano_size, birth_threshold=0.5, death_threshold=0.35),
)
load_from = "vtspot://nano-pretrain"

# No flips, since mirrored words have no recognition loss.
pipeline = [
    dict(type="LoadClip"),
    dict(type="ClipResize", short_sides=[256], max_size=640, multiple=8),
    _base_.nano_colours,
    dict(type="PackClipInputs"),
]
train_dataloader = dict(
    batch_size=3,
    num_workers=0,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(_base_.synth_video_train, clip_length=2, max_interval=2, pipeline=pipeline),
)
custom_hooks = [dict(type="ClipLengthHook", lengths=[2, 4], milestones=[800], by_epoch=False)]
optim_wrapper = _base_.nano_optim_wrapper
auto_scale_lr = dict(base_batch_size=3)
param_scheduler = _base_.nano_schedule
train_cfg = dict(_delete_=True, type="IterBasedTrainLoop", max_iters=1250, val_interval=250)
default_hooks = dict(
    checkpoint=dict(interval=250, by_epoch=False, save_best="spotting/idf1", rule="greater")
)
log_processor = dict(by_epoch=False)

test_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=_base_.synth_video_test,
)
test_cfg = dict(type="VideoTestLoop")
test_evaluator = _base_.synth_video_evaluator
