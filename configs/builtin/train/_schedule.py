"""What the trainings of the built-in detector and recognizers share."""

_base_ = ["../../_base_/default_runtime.py"]

optim_wrapper = dict(type="BF16OptimWrapper", optimizer=dict(type="ConvMuon"))
train_cfg = dict(type="IterBasedTrainLoop", val_interval=2000)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=60),
    # With no end of its own, it ends with the last iteration.
    dict(type="LinearLR", start_factor=1, end_factor=0.01, by_epoch=False, begin=2000),
]

randomness = dict(seed=0)
custom_hooks = [dict(type="EMAHook", momentum=0.02, interval=4, update_buffers=True)]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=2000, rule="greater"))
log_processor = dict(by_epoch=False)
