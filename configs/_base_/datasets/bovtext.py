"""BOVText: Chinese and English, annotated by lines."""

bovtext_train = dict(type="VideoTextDataset", data_root="data/bovtext/train", pipeline=None)
bovtext_test = dict(type="VideoTextDataset", data_root="data/bovtext/test", test_mode=True)
bovtext_evaluator = dict(type="VideoTextMetric", rules="bovtext")
