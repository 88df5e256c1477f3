"""Testing on Minetto, which has no training videos, with the weights for ICDAR 2015."""

_base_ = ["transdetr_r50_icdar2015.py", "../_base_/datasets/minetto.py"]

test_dataloader = dict(dataset=_base_.minetto_test)
test_evaluator = _base_.minetto_evaluator

train_dataloader = train_cfg = optim_wrapper = param_scheduler = load_from = None
val_dataloader = val_cfg = val_evaluator = None
