"""TESTR with polygons, as its authors built it, without a data set."""

_base_ = ["../_base_/deformable_r50.py", "../_base_/image_validation.py"]

model = dict(
    type="TESTR",
    data_preprocessor=dict(type="mmocr.TextDetDataPreprocessor"),
    layer_sizes=dict(dropout=0.1),
    guidance=dict(type="GuidanceGenerator", num_queries=100),
    decoder=dict(
        type="DualDecoder",
        num_layers=6,
        num_points=16,
        bezier=False,
        max_length=25,
        dict_file="{{ fileDirname }}/../dicts/ascii.txt",
    ),
    proposal_loss=_base_.box_loss,
    outline_loss=dict(
        type="SetLoss",
        costs=dict(
            cls=dict(type="vtspot.PointFocalCost", weight=2.0, eps=1e-8),
            points=dict(type="vtspot.PointL1Cost", weight=5.0),
        ),
        loss_cls=_base_.box_loss.loss_cls,
        loss_points=dict(type="mmdet.L1Loss", reduction="sum", loss_weight=5.0),
    ),
    text_loss=dict(type="PaddedTextLoss", loss_weight=4.0),
    test_cfg=dict(short_side=1600, max_size=1824, score_threshold=0.45),
)
# What a config merges into the model to have Bezier curves. They also double the learning rate.
bezier = dict(decoder=dict(num_points=8, bezier=True), text_loss=dict(loss_weight=2.0))

train_pipeline = [
    dict(type="LoadClip"),
    dict(type="ClipCrop", size=(0.1, 1.0), keep_whole=True),
    dict(type="ClipResize", short_sides=list(range(480, 897, 32)), max_size=1600),
    dict(type="PackTextDetInputs"),
]

# One image on each of 8 GPUs. --auto-scale-lr adapts to other batches.
train_dataloader = dict(batch_size=1, num_workers=2, sampler=dict(type="InfiniteSampler"))
auto_scale_lr = dict(enable=False, base_batch_size=8)
test_dataloader = dict(batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False))
test_cfg = dict(type="TestLoop")

optim_wrapper = dict(optimizer=dict(lr=1e-5))
train_cfg = dict(type="IterBasedTrainLoop", max_iters=20_000, val_interval=2500)
default_hooks = dict(
    checkpoint=dict(interval=5000, by_epoch=False, save_best="spotting/f", rule="greater")
)
log_processor = dict(by_epoch=False)
