"""The release as it has stood since July 2023, with twice as many queries."""

_base_ = "transdetr-released.py"

model = dict(decoder=dict(num_queries=200), test_cfg=dict(death_threshold=0.4))
