"""Table 2: the same weights on each frame alone, linked by their texts."""

_base_ = "../transdetr_r50_icdar2015.py"

model = dict(type="PerFrameTransDETR")
tracking = dict(type="TranscriptionTracker")
