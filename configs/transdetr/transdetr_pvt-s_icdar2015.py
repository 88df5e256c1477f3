"""TransDETR with PVT-Small on ICDAR 2015 Text in Videos."""

_base_ = ["transdetr_r50_icdar2015.py", "_base_pvt.py"]

model = _base_.pvt
load_from = "work_dirs/transdetr_pvt-s_cocotext/epoch_20.pth"
