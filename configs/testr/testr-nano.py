"""A small TESTR for curved words, trained on synthetic signs on a CPU. It comes with weights."""

_base_ = [
    "_base_testr_r50.py",
    "../_base_/deformable_nano.py",
    "../_base_/datasets/synth_images.py",
]

model = dict(
    _base_.nano,
    backbone=dict(_base_.nano.backbone, frozen=True),
    guidance=_base_.nano_proposals,
    decoder=dict(
        _delete_=True,
        type="OutlineDualDecoder",
        num_layers=2,
        num_points=_base_.nano_proposals.num_points,
        reader=_base_.nano_reader,
        dict_file=_base_.model.decoder.dict_file,
    ),
    proposal_loss=None,
    text_loss=dict(type="CTCTextLoss", loss_weight=2.0),
    test_cfg=dict(_base_.nano_size, score_threshold=0.5),
)
load_from = "vtspot://nano-pretrain"

_base_.train_pipeline[1:3] = [
    dict(type="ClipResize", short_sides=[256], max_size=640, multiple=8),
    _base_.nano_colours,
]
train_dataloader = dict(
    batch_size=4,
    num_workers=0,
    dataset=dict(_base_.synth_images_train, pipeline=_base_.train_pipeline),
)
test_dataloader = dict(dataset=dict(_base_.synth_images_test, pipeline=_base_.test_pipeline))
test_evaluator = _base_.synth_images_evaluator

optim_wrapper = _base_.nano_optim_wrapper
auto_scale_lr = dict(base_batch_size=4)
param_scheduler = _base_.nano_schedule
train_cfg = dict(max_iters=900, val_interval=250)
default_hooks = dict(checkpoint=dict(interval=250))
