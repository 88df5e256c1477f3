"""TransDETR on DSText."""

_base_ = ["_base_finetuning.py", "../_base_/datasets/dstext.py"]

train_dataloader = dict(dataset={**_base_.dstext_train, **_base_.clips})
test_dataloader = dict(dataset=_base_.dstext_test)
test_evaluator = _base_.dstext_evaluator
