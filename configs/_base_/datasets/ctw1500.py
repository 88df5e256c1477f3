"""CTW1500: curved text, annotated by lines."""

ctw1500_train = dict(type="ImageTextDataset", data_root="data/ctw1500/train", pipeline=None)
ctw1500_test = dict(
    type="ImageTextDataset", data_root="data/ctw1500/test", test_mode=True, pipeline=None
)
ctw1500_evaluator = dict(type="ImageTextMetric", rules="end-to-end")
