default_scope = "vtspot"
runner_type = "vtspot.VTSpotRunner"

env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),  # Without a GPU, gloo is used instead.
)
randomness = dict(seed=None)

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=3),
    sync_buffers=dict(type="SyncBuffersHook"),
    visualization=dict(type="VisualizationHook", enable=False),
)
visualizer = dict(type="TextSpottingVisualizer", vis_backends=[dict(type="LocalVisBackend")])
# The fraction of the training set that validates, if val_dataloader.dataset.data_root is None.
val_holdout = 0.05
log_processor = dict(type="LogProcessor", window_size=50, by_epoch=True)
log_level = "INFO"

load_from = None
resume = False
