"""Table 4: learned positions in place of the encoded boxes."""

_base_ = "../testr_r50_polygon_pretrain.py"

model = dict(guidance=dict(encode_boxes=False))
