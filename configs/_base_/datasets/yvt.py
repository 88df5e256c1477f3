"""YouTube Video Text, in its ICDAR form. Published scores pool the videos, as BOVText's do."""

yvt_train = dict(type="VideoTextDataset", data_root="data/yvt/train", pipeline=None)
yvt_test = dict(type="VideoTextDataset", data_root="data/yvt/test", test_mode=True)
yvt_evaluator = dict(type="VideoTextMetric", rules="bovtext")
