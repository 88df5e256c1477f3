"""Fine-tuning on videos, from the pre-training on COCO-Text."""

_base_ = ["_base_transdetr_r50.py", "../_base_/video_validation.py"]

load_from = "work_dirs/transdetr_r50_cocotext/epoch_20.pth"
default_hooks = dict(checkpoint=dict(save_best="spotting/idf1", rule="greater"))

test_dataloader = dict(batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False))
test_cfg = dict(type="VideoTestLoop")
