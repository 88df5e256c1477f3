"""Table 1: upright boxes, with no angle in the matching or the loss."""

_base_ = "../transdetr_r50_icdar2015.py"

model = dict(
    decoder=dict(max_angle=0.0),
    angle_limit=0.0,
    box_loss=dict(costs=dict(angle=None), loss_angle=None),
)
