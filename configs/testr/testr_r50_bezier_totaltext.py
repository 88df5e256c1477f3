"""TESTR with Bezier curves on Total-Text."""

_base_ = "testr_r50_polygon_totaltext.py"

model = _base_.bezier
optim_wrapper = dict(optimizer=dict(lr=2e-5))
load_from = "work_dirs/testr_r50_bezier_pretrain/iter_440000.pth"
