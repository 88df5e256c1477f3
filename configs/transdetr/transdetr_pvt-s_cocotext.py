"""Pre-training with PVT-Small as the backbone."""

_base_ = ["transdetr_r50_cocotext.py", "_base_pvt.py"]

model = _base_.pvt
