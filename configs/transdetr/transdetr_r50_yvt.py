"""TransDETR on YouTube Video Text."""

_base_ = ["_base_finetuning.py", "../_base_/datasets/yvt.py"]

train_dataloader = dict(dataset={**_base_.yvt_train, **_base_.clips})
test_dataloader = dict(dataset=_base_.yvt_test)
test_evaluator = _base_.yvt_evaluator
