"""What `vtspot synth videos` renders."""

synth_video_train = dict(type="VideoTextDataset", data_root="data/synth_video/train", pipeline=None)
synth_video_test = dict(type="VideoTextDataset", data_root="data/synth_video/test", test_mode=True)
synth_video_evaluator = dict(type="VideoTextMetric", rules="rrc")
