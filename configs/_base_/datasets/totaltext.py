"""Total-Text: curved words. Published scores follow the word-spotting rules."""

totaltext_train = dict(type="ImageTextDataset", data_root="data/totaltext/train", pipeline=None)
totaltext_test = dict(
    type="ImageTextDataset", data_root="data/totaltext/test", test_mode=True, pipeline=None
)
totaltext_evaluator = dict(type="ImageTextMetric", rules="word-spotting")
