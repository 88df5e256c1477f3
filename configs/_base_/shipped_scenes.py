"""Batches of 512 px windows of rendered scenes and photographs, for one GPU and 16 cores.

A config appends its own last transforms to the pipeline of each of `scene_sources`.
"""

_base_ = "shipped_data.py"

# The preparation has oriented the words.
_load = dict(type="LoadClip", orient_words=False)
_window = dict(type="RandomWindow", side=512, on_text=0.85)
_photo_pipeline = [_load, dict(_window, scales=(0.45, 1.7), max_degrees=40)]
_photos = _base_.data_root + "photos/"

scene_sources = [
    dict(
        type="RenderedSceneDataset",
        materials=_base_.materials,
        scenes=[
            dict(size=(512, 512), text_height=heights, signs=signs, curved=curved)
            for heights, signs in [((7, 28), (4, 12)), ((9, 64), (4, 12)), ((18, 130), (2, 8))]
            for curved in (0.1, 0.5)
        ],
        pipeline=[_load, dict(_window, scales=(0.85, 1.3), max_degrees=20)],
    ),
    dict(
        type="ImageTextDataset",
        data_root=_photos + "totaltext",
        pipeline=[*_photo_pipeline, dict(type="MarkCaseless")],
    ),
    dict(type="ImageTextDataset", data_root=_photos + "icdar2015", pipeline=_photo_pipeline),
    dict(type="ImageTextDataset", data_root=_photos + "mlt17", pipeline=_photo_pipeline),
]
scene_loader = dict(
    num_workers=14,
    pin_memory=True,
    # Of every 20 images, so many come from each source.
    sampler=dict(type="mmdet.MultiSourceSampler", batch_size=20, source_ratio=[13, 3, 2, 2]),
    collate_fn=dict(type="vtspot.collate_windows"),
)
val_photos = _photos + "val"
