"""Validation and testing over whole videos, by the same code as `vtspot spot`."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.runner import Runner, TestLoop, ValLoop, autocast

from vtspot.errors import InputError
from vtspot.io.prepared import Sample
from vtspot.io.sources import open_source
from vtspot.registry import LOOPS
from vtspot.structures import VideoResult
from vtspot.tracking.build import as_video_spotter
from vtspot.tracking.run import spot_video
from vtspot.tracking.spotter import VideoSpotter

from .loading import unwrap_model


def build_video_spotter(runner: Runner) -> VideoSpotter:
    """Return the runner's model as a video spotter, under the config's `tracking`."""
    tracking = {"level": "word", **runner.cfg.get("tracking", {})}
    return as_video_spotter(unwrap_model(runner.model), tracking)


def spot_videos(
    spotter: VideoSpotter, videos: Sequence[Sample], end: float | None = None
) -> list[VideoResult]:
    """Stream each prepared video through a spotter, up to `end` seconds."""
    results = []
    for video in videos:
        source = open_source(video.truth.source.path, None, end)
        results.append(spot_video(spotter, source))
        if source.damage:
            raise InputError(source.info.path, source.damage)
    return results


@torch.no_grad()
def _run_iteration(loop: Any, stage: str, index: int, videos: Sequence[Sample]) -> None:
    runner = loop.runner
    runner.call_hook(f"before_{stage}_iter", batch_idx=index, data_batch=videos)
    with autocast(enabled=loop.fp16):
        results = spot_videos(build_video_spotter(runner), videos)
    for video, result in zip(videos, results):
        runner.logger.info(f"{video.name}: {len(result.tracks)} tracks")
    loop.evaluator.process(data_samples=results, data_batch=videos)
    runner.call_hook(f"after_{stage}_iter", batch_idx=index, data_batch=videos, outputs=results)


@LOOPS.register_module()
class VideoValLoop(ValLoop):
    """Validates on the whole videos of a `VideoTextDataset`."""

    def run_iter(self, idx: int, data_batch: Sequence[Sample]) -> None:
        _run_iteration(self, "val", idx, data_batch)


@LOOPS.register_module()
class VideoTestLoop(TestLoop):
    """Tests on the whole videos of a `VideoTextDataset`."""

    def run_iter(self, idx: int, data_batch: Sequence[Sample]) -> None:
        _run_iteration(self, "test", idx, data_batch)
