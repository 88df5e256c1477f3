"""A smaller, convolutional recognizer of gray crops, which trains on a CPU."""

_base_ = "builtin_rec.py"

model = dict(type="BuiltinRecognizer")

train_dataloader = dict(
    num_workers=1, pin_memory=False, dataset=dict(columns=18_000, render_count=25)
)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(lr=2.5e-3, weight_decay=0.07))
train_cfg = dict(max_iters=20_000)
