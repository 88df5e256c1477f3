"""COCO-Text v2. Its validation set serves as the test split."""

cocotext_train = dict(type="ImageTextDataset", data_root="data/cocotext/train", pipeline=None)
cocotext_test = dict(
    type="ImageTextDataset", data_root="data/cocotext/test", test_mode=True, pipeline=None
)
cocotext_evaluator = dict(type="ImageTextMetric", rules="end-to-end")
