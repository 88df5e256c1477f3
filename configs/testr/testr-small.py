"""A small TESTR for curved words, to train on photographs and rendered scenes."""

_base_ = [
    "_base_testr_r50.py",
    "../_base_/deformable_small.py",
    "../_base_/datasets/totaltext.py",
]

model = dict(
    _base_.small,
    decoder=dict(
        _delete_=True,
        type="OutlineDualDecoder",
        num_layers=2,
        num_points=_base_.small.guidance.num_points,
        reader=_base_.small_reader,
        dict_file="{{ fileDirname }}/../dicts/latin.txt",
    ),
    proposal_loss=None,
    text_loss=dict(type="CTCTextLoss", loss_weight=2.0),
    test_cfg=dict(_base_.small_size, score_threshold=0.5),
)
load_from = "work_dirs/small-pretrain/iter_12000.pth"

train_dataloader = _base_.small_image_loader
val_dataloader = dict(dataset=dict(data_root=_base_.val_photos))
test_dataloader = dict(dataset=dict(_base_.totaltext_test, pipeline=_base_.test_pipeline))
test_evaluator = _base_.totaltext_evaluator

optim_wrapper = _base_.small_optim_wrapper
auto_scale_lr = dict(base_batch_size=_base_.small_image_loader.batch_size)
param_scheduler = _base_.small_schedule
train_cfg = dict(max_iters=10_000, val_interval=1000)
default_hooks = dict(checkpoint=dict(interval=1000))
