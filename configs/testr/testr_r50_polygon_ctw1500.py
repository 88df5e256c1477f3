"""TESTR with polygons on CTW1500, whose texts are whole lines."""

_base_ = ["_base_testr_r50.py", "../_base_/datasets/ctw1500.py"]

load_from = "work_dirs/testr_r50_polygon_pretrain/iter_440000.pth"

model = dict(
    decoder=dict(max_length=100), test_cfg=dict(short_side=1000, score_threshold=0.7, level="line")
)
train_cfg = dict(max_iters=200_000)

_base_.train_pipeline[2].update(max_size=1333)
train_dataloader = dict(dataset=dict(_base_.ctw1500_train, pipeline=_base_.train_pipeline))
test_dataloader = dict(dataset=dict(_base_.ctw1500_test, pipeline=_base_.test_pipeline))
test_evaluator = dict(_base_.ctw1500_evaluator, lexicons=dict(full="data/ctw1500/lexicon.txt"))
