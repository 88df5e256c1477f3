"""ICDAR 2013 Text in Videos."""

icdar2013_video_train = dict(
    type="VideoTextDataset", data_root="data/icdar2013_video/train", pipeline=None
)
icdar2013_video_test = dict(
    type="VideoTextDataset", data_root="data/icdar2013_video/test", test_mode=True
)
icdar2013_video_evaluator = dict(type="VideoTextMetric", rules="rrc")
