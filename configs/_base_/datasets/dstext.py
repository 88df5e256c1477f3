"""DSText: dense, small text. Its test annotations are on the competition's server only."""

dstext_train = dict(type="VideoTextDataset", data_root="data/dstext/train", pipeline=None)
dstext_test = dict(type="VideoTextDataset", data_root="data/dstext/test", test_mode=True)
dstext_evaluator = dict(type="VideoTextMetric", rules="rrc")
