"""The built-in recognizer, for one GPU and 16 cores. See docs/training-shipped-models.md."""

_base_ = ["_schedule.py", "../../_base_/shipped_data.py"]

model = dict(type="BuiltinTransformerRecognizer")

words = _base_.data_root + "words/"
loading = dict(batch_size=1, collate_fn=dict(type="vtspot.whole_batch"))
train_dataloader = dict(
    loading,
    num_workers=14,
    pin_memory=True,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(
        type="RenderedWordBatches",
        materials=_base_.materials,
        real=[words + "icdar2015", words + "mlt17"],
        real_caseless=[words + "totaltext"],
        real_ratio=0.15,
        columns=112_000,
    ),
)
val_dataloader = test_dataloader = dict(
    loading,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="WordBatches", sources=[(words + "val", 1)], test_mode=True),
)
val_evaluator = test_evaluator = dict(type="mmocr.WordMetric", mode=["exact", "ignore_case_symbol"])

optim_wrapper = dict(optimizer=dict(lr=1.6e-3, weight_decay=0.05), clip_grad=dict(max_norm=2.0))
train_cfg = dict(max_iters=30_000)
default_hooks = dict(checkpoint=dict(save_best="recog/word_acc_ignore_case_symbol"))
