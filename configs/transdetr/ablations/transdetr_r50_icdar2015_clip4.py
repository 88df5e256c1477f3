"""Table 3: training on clips of 4 frames."""

_base_ = "../transdetr_r50_icdar2015.py"

train_dataloader = dict(dataset=dict(clip_length=4))
