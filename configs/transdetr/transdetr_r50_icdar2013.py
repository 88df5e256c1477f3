"""TransDETR on ICDAR 2013 Text in Videos."""

_base_ = ["_base_finetuning.py", "../_base_/datasets/icdar2013_video.py"]

train_dataloader = dict(dataset={**_base_.icdar2013_video_train, **_base_.clips})
test_dataloader = dict(dataset=_base_.icdar2013_video_test)
test_evaluator = _base_.icdar2013_video_evaluator
