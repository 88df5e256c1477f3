"""Minetto's five videos, in their ICDAR form: for testing only, with counts pooled."""

minetto_test = dict(type="VideoTextDataset", data_root="data/minetto/test", test_mode=True)
minetto_evaluator = dict(type="VideoTextMetric", rules="bovtext")
