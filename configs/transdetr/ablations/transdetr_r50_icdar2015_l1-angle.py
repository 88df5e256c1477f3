"""Table 1: the L1 distance of angles in place of the cosine loss."""

_base_ = "../transdetr_r50_icdar2015.py"

model = dict(box_loss=dict(costs=dict(angle=dict(measure="l1")), loss_angle=dict(measure="l1")))
