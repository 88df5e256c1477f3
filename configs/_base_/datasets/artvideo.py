"""ArTVideo: curved text. Its own scorer measures masks, where this one takes convex hulls."""

artvideo_train = dict(type="VideoTextDataset", data_root="data/artvideo/train", pipeline=None)
artvideo_test = dict(type="VideoTextDataset", data_root="data/artvideo/test", test_mode=True)
artvideo_evaluator = dict(type="VideoTextMetric", rules="bovtext")
