"""Pre-training with Bezier curves."""

_base_ = "testr_r50_polygon_pretrain.py"

model = _base_.bezier
optim_wrapper = dict(optimizer=dict(lr=2e-4))
