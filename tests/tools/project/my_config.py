_base_ = "vtspot::transdetr/transdetr-nano.py"
custom_imports = dict(imports=["my_components"])

load_from = "vtspot://transdetr-nano"
model = dict(
    backbone=dict(type="ScaledBackbone"),
    temporal_loss=dict(type="QueryConsistencyLoss"),
)
tracking = dict(type="SameTextTracker")

train_dataloader = dict(batch_size=1, dataset=dict(data_root="data/signs/train"))
test_dataloader = dict(dataset=dict(data_root="data/signs/test"))
train_cfg = dict(max_iters=4, val_interval=2)  # A trial
