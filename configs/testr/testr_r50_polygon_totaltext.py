"""TESTR with polygons on Total-Text."""

_base_ = ["_base_testr_r50.py", "../_base_/datasets/totaltext.py"]

load_from = "work_dirs/testr_r50_polygon_pretrain/iter_440000.pth"

train_dataloader = dict(dataset=dict(_base_.totaltext_train, pipeline=_base_.train_pipeline))
test_dataloader = dict(dataset=dict(_base_.totaltext_test, pipeline=_base_.test_pipeline))
test_evaluator = dict(_base_.totaltext_evaluator, lexicons=dict(full="data/totaltext/lexicon.txt"))
