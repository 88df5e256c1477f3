"""The model that TransDETR's authors released in 2022, for their converted checkpoints."""

_base_ = "transdetr_r50_icdar2015.py"

quarter_turn = 1.5707963267948966
model = dict(
    encoder=dict(num_layers=3),
    decoder=dict(num_layers=3, max_angle=quarter_turn),
    angle_limit=quarter_turn / 2,
    memory_bank=dict(type="MemoryBank", slots=4, period=4),
    recognizer=dict(
        dict_file="{{ fileDirname }}/../dicts/alphanumeric.txt",
        decoder=dict(_delete_=True, type="CTCDecoder"),
        loss=dict(type="CTCTextLoss"),
    ),
    box_loss=dict(costs=dict(angle=dict(weight=50.0))),
    test_cfg=dict(max_size=1536, death_threshold=0.2, min_size=0.02),
)
load_from = None

resize = dict(type="ClipResize", short_sides=list(range(608, 993, 32)), max_size=1536)
crop = _base_.augmentation[1].transforms[1][:2]
pipeline = [
    dict(type="LoadClip"),
    dict(type="RandomChoice", transforms=[[resize], [*crop, resize]]),
    dict(type="PackClipInputs"),
]
train_dataloader = dict(dataset=dict(clip_length=9, max_interval=3, pipeline=pipeline))
param_scheduler = [dict(type="StepLR", step_size=5, gamma=0.1)]
