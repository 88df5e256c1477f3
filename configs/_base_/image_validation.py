"""Validation on images that are held out of the training set."""

# The model resizes each image according to its `test_cfg`.
test_pipeline = [
    dict(type="LoadImageFromFile", color_type="color_ignore_orientation"),
    dict(type="LoadOCRAnnotations", with_polygon=True, with_label=True, with_text=True),
    dict(type="PackTextDetInputs", meta_keys=("img_path", "ori_shape", "img_shape")),
]
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ImageTextDataset", data_root=None, test_mode=True, pipeline=test_pipeline),
)
val_cfg = dict(type="ValLoop")
val_evaluator = dict(type="ImageTextMetric")
