"""A small TransDETR on the frozen trunk of testr-small, to train on pseudo-clips."""

_base_ = [
    "_base_transdetr_r50.py",
    "../_base_/deformable_small.py",
    "../_base_/video_validation.py",
    "../_base_/datasets/icdar2013_video.py",
]

model = dict(
    _base_.small,
    backbone=dict(_base_.small.backbone, frozen=True),
    frozen_modules=["neck", "encoder", "guidance"],
    decoder=dict(_delete_=True, type="BoxQueryDecoder", num_layers=3),
    recognizer=dict(
        in_channels=[],
        channels=128,
        bins=(4, 32),
        dict_file="{{ fileDirname }}/../dicts/latin.txt",
        decoder=dict(type="AttentionDecoder", max_length=25, num_heads=4),
        loss=dict(type="EndedTextLoss", loss_weight=2.0),
        jitter=0.06,
    ),
    box_loss=dict(loss_cls=dict(loss_weight=4.0)),
    checkpoint_frames=False,
    test_cfg=dict(_base_.small_size, birth_threshold=0.5, death_threshold=0.35),
)
load_from = "work_dirs/testr-small/iter_10000.pth"

clip_transforms = [
    dict(type="FilterWords"),
    dict(type="PseudoClip", clip_length=4, max_shift=24),
    dict(type="ClipOcclusion"),
    dict(type="PackClipInputs"),
]
train_dataloader = dict(
    _base_.scene_loader,
    batch_size=10,
    num_workers=4,
    sampler=dict(_base_.scene_loader.sampler, _delete_=True, source_ratio=[9, 5, 3, 3]),
    dataset=dict(
        type="ConcatDataset",
        datasets=[
            dict(source, pipeline=[*source.pipeline, *clip_transforms])
            for source in _base_.scene_sources
        ],
    ),
)
val_dataloader = dict(dataset=dict(data_root=_base_.data_root + "clips/val"))
test_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=_base_.icdar2013_video_test,
)
test_cfg = dict(type="VideoTestLoop")
test_evaluator = _base_.icdar2013_video_evaluator

optim_wrapper = _base_.small_optim_wrapper
auto_scale_lr = dict(base_batch_size=10)
param_scheduler = _base_.small_schedule
train_cfg = dict(_delete_=True, type="IterBasedTrainLoop", max_iters=5000, val_interval=1000)
default_hooks = dict(
    checkpoint=dict(interval=1000, by_epoch=False, save_best="spotting/idf1", rule="greater")
)
log_processor = dict(by_epoch=False)
