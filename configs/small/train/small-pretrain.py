"""Pre-training of testr-small's trunk and reader, before its decoders. It is not a spotter."""

_base_ = [
    "../../_base_/deformable_r50.py",
    "../../_base_/deformable_small.py",
    "../../_base_/image_validation.py",
]

model = dict(
    _base_.small,
    type="OutlinePretrainer",
    reader=_base_.small_reader,
    dict_file="{{ fileDirname }}/../../dicts/latin.txt",
    text_loss=dict(type="CTCTextLoss", loss_weight=3.0),
    jitter=0.06,
    test_cfg=dict(_base_.small_size, score_threshold=0.3),
)

train_dataloader = _base_.small_image_loader
val_dataloader = dict(dataset=dict(data_root=_base_.val_photos))

optim_wrapper = _base_.small_optim_wrapper
# No decay: testr-small.py continues from the full learning rate.
param_scheduler = _base_.small_schedule[:1]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=12_000, val_interval=2000)
default_hooks = dict(
    checkpoint=dict(interval=2000, by_epoch=False, save_best="spotting/f", rule="greater")
)
log_processor = dict(by_epoch=False)
