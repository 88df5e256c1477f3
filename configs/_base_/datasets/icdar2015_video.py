"""ICDAR 2015 Text in Videos. Its test annotations are on the competition's server only."""

icdar2015_video_train = dict(
    type="VideoTextDataset", data_root="data/icdar2015_video/train", pipeline=None
)
icdar2015_video_test = dict(
    type="VideoTextDataset", data_root="data/icdar2015_video/test", test_mode=True
)
icdar2015_video_evaluator = dict(type="VideoTextMetric", rules="rrc")
