"""Table 4: learned positions in place of the encoded boxes."""

_base_ = "../testr_r50_polygon_totaltext.py"

model = dict(guidance=dict(encode_boxes=False))
load_from = "work_dirs/testr_r50_polygon_pretrain_no-guidance/iter_440000.pth"
