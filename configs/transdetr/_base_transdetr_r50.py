"""TransDETR as its paper describes it, without a data set."""

_base_ = "../_base_/deformable_r50.py"

model = dict(
    type="TransDETR",
    data_preprocessor=dict(type="mmdet.TrackDataPreprocessor", non_blocking=True),
    decoder=dict(type="TextQueryDecoder", num_layers=6, num_queries=100),
    interaction=dict(type="QueryInteraction"),
    recognizer=dict(
        type="RoIRecognizer",
        in_channels=[256, 256, 256, 256],
        channels=128,
        bins=(8, 32),
        dict_file="{{ fileDirname }}/../dicts/ascii.txt",
        decoder=dict(type="AttentionDecoder", max_length=32, num_heads=8),
        loss=dict(type="EndedTextLoss", loss_weight=1.0),
    ),
    # The paper gives no weights. The release's 50 for the angle is divided by the count of
    # texts twice, which in a typical frame comes to about 10 divided once.
    box_loss=dict(
        _base_.box_loss,
        costs=dict(
            _base_.box_loss.costs,
            angle=dict(type="vtspot.AngleCost", measure="cosine", weight=10.0),
        ),
        loss_angle=dict(type="AngleLoss", measure="cosine", loss_weight=10.0),
    ),
    temporal_loss=dict(type="TemporalTrackingLoss"),
    track_sampler=dict(type="TrackSampler", drop_prob=0.1, false_prob=0.3),
    checkpoint_frames=True,
    test_cfg=dict(short_side=800, max_size=1333, birth_threshold=0.5, death_threshold=0.5),
)

resize = dict(type="ClipResize", short_sides=list(range(480, 801, 32)), max_size=1333)
augmentation = [
    dict(type="ClipFlip", prob=0.5),
    dict(
        type="RandomChoice",
        transforms=[
            [resize],
            [
                dict(type="ClipResize", short_sides=[400, 500, 600], max_size=4000),
                dict(type="ClipCrop", size=(384, 600), keep_whole=False),
                resize,
            ],
        ],
    ),
    dict(type="PackClipInputs"),
]
clips = dict(clip_length=8, max_interval=5, pipeline=[dict(type="LoadClip"), *augmentation])

# One clip on each of 8 GPUs. --auto-scale-lr adapts to other batches.
auto_scale_lr = dict(enable=False, base_batch_size=8)
train_dataloader = dict(
    batch_size=1, num_workers=2, sampler=dict(type="DefaultSampler", shuffle=True)
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=20, val_interval=1)
param_scheduler = [dict(type="MultiStepLR", milestones=[10], gamma=0.1)]
