"""Where the validation data comes from, and a dry run of validation before training starts."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from vtspot.datasets.holdout import EmptyHoldoutError
from vtspot.errors import UsageError, VtspotError

from .loops import VideoValLoop, build_video_spotter, spot_videos

# The seconds of a video that the dry run spots: two prepared frames.
DRY_RUN_DURATION = 0.08
# The keys that say which samples a data set has.
_SOURCE_KEYS = "data_root", "ann_file", "data_prefix"


def disable_validation(config: Any) -> None:
    config.update(val_dataloader=None, val_cfg=None, val_evaluator=None)


def apply_holdout(config: Any) -> Any:
    """Return a config whose validation set, if its `data_root` is None, is held out of training.

    The fraction `val_holdout` of the last training set of the same type is moved to validation.
    """
    val_dataset = (config.get("val_dataloader") or {}).get("dataset")
    if not isinstance(val_dataset, dict) or val_dataset.get("data_root", "") is not None:
        return config
    config = copy.deepcopy(config)
    val_dataset = config["val_dataloader"]["dataset"]
    if val_dataset.keys() & {"ann_file", "dataset", "datasets"}:
        del val_dataset["data_root"]  # Inherited by a config that names its data otherwise.
        return config
    val_type = _get_type_name(val_dataset)
    train_datasets = _find_datasets((config.get("train_dataloader") or {}).get("dataset"))
    candidates = [dataset for dataset in train_datasets if _get_type_name(dataset) == val_type]
    if not candidates:
        message = f"train_dataloader has no {val_type} to hold out of; set its data_root"
        warnings.warn(f"val_dataloader.dataset is not used: {message}", stacklevel=2)
        disable_validation(config)
        return config
    ratio = config.get("val_holdout")
    if not isinstance(ratio, float) or not 0 < ratio < 1:
        raise UsageError(f"val_holdout={ratio!r} must be a fraction between 0 and 1")
    source = candidates[-1]
    source["holdout"] = ratio
    val_dataset.update({key: source[key] for key in _SOURCE_KEYS if key in source}, holdout=ratio)
    return config


def _get_type_name(dataset: dict) -> str:
    return str(dataset.get("type")).removeprefix("vtspot.")


def _find_datasets(dataset: Any) -> Iterator[dict]:
    """Yield the configs inside wrappers such as `ConcatDataset` and `RepeatDataset`."""
    if not isinstance(dataset, dict):
        return
    yield dataset
    for child in [*dataset.get("datasets", []), dataset.get("dataset")]:
        yield from _find_datasets(child)


def check_validation(runner: Runner) -> None:
    """Validate on one sample, without hooks, so that a config error appears before training.

    Raises:
        UsageError: Naming the config key at fault.
    """
    with _report_key("val_evaluator"):
        runner._val_evaluator = runner.build_evaluator(runner._val_evaluator)
    with _report_key("val_dataloader"):
        if isinstance(runner._val_dataloader, dict):
            runner._val_dataloader = runner.build_dataloader(runner._val_dataloader, runner.seed)
    with _report_key("val_cfg"):
        loop = runner.val_loop
    with _report_key("val_dataloader.dataset"):
        batch = loop.dataloader.collate_fn([loop.dataloader.dataset[0]])
    # The weights are not loaded yet, so warnings about the predictions mean nothing.
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        runner.model.eval()
        outputs = _predict(loop, batch)
        runner.model.train()
        with _report_key("val_evaluator, on a sample of val_dataloader"):
            loop.evaluator.process(data_samples=outputs, data_batch=batch)
            metric_names = list(_pop_metric_names(loop.evaluator))
    for hook in runner.hooks:
        if isinstance(hook, CheckpointHook) and hook.save_best:
            for name in set(hook.key_indicators) - {"auto", *metric_names}:
                raise UsageError(
                    f"default_hooks.checkpoint.save_best={name!r} is not a score of val_evaluator, "
                    f"which gives {', '.join(metric_names) or 'none'}"
                )


def _predict(loop: Any, batch: Any) -> list:
    key = f"val_cfg ({type(loop).__name__}), on a sample of val_dataloader"
    if not isinstance(loop, VideoValLoop):
        with _report_key(key):
            return loop.runner.model.val_step(batch)
    with _report_key("tracking"):
        spotter = build_video_spotter(loop.runner)
    with _report_key(key):
        return spot_videos(spotter, batch, end=DRY_RUN_DURATION)


def _pop_metric_names(evaluator: Any) -> Iterator[str]:
    """Yield the names of the scores of this process's results, and discard those results."""
    for metric in evaluator.metrics:
        prefix = f"{metric.prefix}/" if metric.prefix else ""
        yield from (prefix + name for name in metric.compute_metrics(metric.results))
        metric.results.clear()


@contextmanager
def _report_key(key: str) -> Iterator[None]:
    try:
        yield
    except EmptyHoldoutError:
        raise
    except Exception as error:  # A config builds arbitrary classes, which may raise anything.
        cause = str(error) if isinstance(error, VtspotError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{key}: {cause.splitlines()[0].partition(' Please check')[0]}") from error
