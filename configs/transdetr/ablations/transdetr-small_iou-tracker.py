"""Table 2 with transdetr-small: trained on single frames, and linked by overlap."""

_base_ = "../transdetr-small.py"

model = dict(type="PerFrameTransDETR")
tracking = dict(type="IoUTracker")
custom_hooks = [dict(type="ClipLengthHook", lengths=[1], milestones=[], by_epoch=False)]
train_dataloader = dict(batch_size=40)
auto_scale_lr = dict(base_batch_size=40)
