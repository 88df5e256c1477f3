"""TransDETR on ICDAR 2015 Text in Videos."""

_base_ = ["_base_finetuning.py", "../_base_/datasets/icdar2015_video.py"]

train_dataloader = dict(dataset={**_base_.icdar2015_video_train, **_base_.clips})
test_dataloader = dict(dataset=_base_.icdar2015_video_test)
test_evaluator = _base_.icdar2015_video_evaluator
