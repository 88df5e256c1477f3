"""TESTR with polygons on ICDAR 2015."""

_base_ = ["_base_testr_r50.py", "../_base_/datasets/icdar2015.py"]

load_from = "work_dirs/testr_r50_polygon_pretrain/iter_440000.pth"

model = dict(test_cfg=dict(short_side=1440, max_size=4000, score_threshold=0.3))

_base_.train_pipeline[2].update(short_sides=[800, 832, 864, 896, 1000, 1200, 1400], max_size=2333)
train_dataloader = dict(dataset=dict(_base_.icdar2015_train, pipeline=_base_.train_pipeline))
test_dataloader = dict(dataset=dict(_base_.icdar2015_test, pipeline=_base_.test_pipeline))
test_evaluator = dict(
    _base_.icdar2015_evaluator,
    weighted=True,
    lexicons=dict(
        strong="data/icdar2015/ch4_test_vocabularies_per_image.zip",
        weak="data/icdar2015/ch4_test_vocabulary.txt",
        generic="data/icdar2015/GenericVocabulary.txt",
    ),
)
