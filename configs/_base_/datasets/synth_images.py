"""What `vtspot synth images` renders."""

synth_images_train = dict(
    type="ImageTextDataset", data_root="data/synth_images/train", pipeline=None
)
synth_images_test = dict(
    type="ImageTextDataset", data_root="data/synth_images/test", test_mode=True, pipeline=None
)
synth_images_evaluator = dict(type="ImageTextMetric", rules="end-to-end")
