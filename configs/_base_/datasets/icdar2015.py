"""ICDAR 2015 Incidental Scene Text."""

icdar2015_train = dict(type="ImageTextDataset", data_root="data/icdar2015/train", pipeline=None)
icdar2015_test = dict(
    type="ImageTextDataset", data_root="data/icdar2015/test", test_mode=True, pipeline=None
)
icdar2015_evaluator = dict(type="ImageTextMetric", rules="end-to-end")
