"""Pre-training, on clips made by shifting the still images of COCO-Text."""

_base_ = [
    "_base_transdetr_r50.py",
    "../_base_/image_validation.py",
    "../_base_/datasets/cocotext.py",
]

pipeline = [
    dict(type="LoadClip"),
    dict(type="PseudoClip", clip_length=8, max_shift=50),
    *_base_.augmentation,
]
train_dataloader = dict(dataset=dict(_base_.cocotext_train, pipeline=pipeline))
val_holdout = 0.01
default_hooks = dict(checkpoint=dict(save_best="spotting/f", rule="greater"))
