"""Table 4: the last stage of the backbone alone."""

_base_ = "../testr_r50_polygon_totaltext.py"

model = dict(
    neck=dict(in_channels=[2048], num_outs=1),
    layer_sizes=dict(num_levels=1),
    encoder=dict(strides=[32]),
)
load_from = "work_dirs/testr_r50_polygon_pretrain_single-scale/iter_440000.pth"
