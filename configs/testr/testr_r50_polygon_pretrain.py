"""Pre-training on SynthText-150k, MLT 2017 and Total-Text."""

_base_ = [
    "_base_testr_r50.py",
    "../_base_/datasets/synthtext150k.py",
    "../_base_/datasets/totaltext.py",
]

mlt2017_train = dict(_base_.totaltext_train, data_root="data/mlt2017/train")
# Validation holds images out of the last of these.
mixture = [
    _base_.synthtext150k_part1_train,
    _base_.synthtext150k_part2_train,
    mlt2017_train,
    _base_.totaltext_train,
]
train_dataloader = dict(
    dataset=dict(type="mmocr.ConcatDataset", datasets=mixture, pipeline=_base_.train_pipeline)
)
test_dataloader = dict(dataset=dict(_base_.totaltext_test, pipeline=_base_.test_pipeline))
test_evaluator = _base_.totaltext_evaluator

optim_wrapper = dict(optimizer=dict(lr=1e-4))
train_cfg = dict(max_iters=440_000, val_interval=10_000)
param_scheduler = [dict(type="MultiStepLR", milestones=[340_000], gamma=0.1, by_epoch=False)]
