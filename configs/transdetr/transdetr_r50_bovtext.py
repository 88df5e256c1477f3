"""TransDETR on BOVText, whose lines are in Chinese and English."""

_base_ = ["_base_finetuning.py", "../_base_/datasets/bovtext.py"]

model = dict(
    recognizer=dict(
        dict_file="{{ fileDirname }}/../dicts/ascii_gb2312.txt",
        bins=(8, 64),
        decoder=dict(max_length=64),
    )
)
train_cfg = dict(max_epochs=10)
param_scheduler = [dict(type="MultiStepLR", milestones=[5], gamma=0.1)]

train_dataloader = dict(dataset={**_base_.bovtext_train, **_base_.clips})
val_holdout = 0.005
val_evaluator = _base_.bovtext_evaluator
test_dataloader = dict(dataset=_base_.bovtext_test)
test_evaluator = _base_.bovtext_evaluator
