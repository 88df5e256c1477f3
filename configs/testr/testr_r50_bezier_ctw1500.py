"""TESTR with Bezier curves on CTW1500."""

_base_ = "testr_r50_polygon_ctw1500.py"

model = dict(_base_.bezier, test_cfg=dict(score_threshold=0.6))
optim_wrapper = dict(optimizer=dict(lr=2e-5))
load_from = "work_dirs/testr_r50_bezier_pretrain/iter_440000.pth"
