"""Validation on videos that are held out of the training set."""

val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="VideoTextDataset", data_root=None, test_mode=True),
)
val_cfg = dict(type="VideoValLoop")
val_evaluator = dict(type="VideoTextMetric")
