"""Table 1 with transdetr-small: the L1 distance of angles in place of the cosine loss."""

_base_ = "../transdetr-small.py"

model = dict(
    box_loss=dict(
        costs=dict(angle=dict(measure="l1", weight=3.0)),
        loss_angle=dict(measure="l1", loss_weight=3.0),
    )
)
