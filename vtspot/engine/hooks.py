"""Hooks that lengthen clips, save test results, and draw predictions."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import mmcv
import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import BaseDataElement, InstanceData

from vtspot.datasets import ClipLength
from vtspot.errors import InputError, UsageError
from vtspot.io.formats.outputs import Outputs
from vtspot.io.prepared import Sample
from vtspot.registry import HOOKS
from vtspot.structures import SourceInfo, Span, Track, VideoResult

from .metrics import to_text_instances


@HOOKS.register_module()
class ClipLengthHook(Hook):
    """Lengthen the clips of every training data set, real or pseudo, as training goes on.

    Args:
        lengths: Frames in a clip: at first, and then from each milestone.
        milestones: The numbers of finished epochs, or of iterations if not `by_epoch`.
    """

    def __init__(
        self, lengths: Sequence[int], milestones: Sequence[int], by_epoch: bool = True
    ) -> None:
        if len(lengths) != len(milestones) + 1 or sorted(milestones) != list(milestones):
            raise UsageError(
                f"ClipLengthHook needs increasing milestones and one more length, "
                f"not lengths={lengths} and milestones={milestones}"
            )
        self.lengths = lengths
        self.milestones = milestones
        self.by_epoch = by_epoch

    def before_train(self, runner: Runner) -> None:
        self.clip_lengths = list(_find_clip_lengths(runner.train_dataloader.dataset))
        if not self.clip_lengths:
            raise UsageError("ClipLengthHook found no VideoTextDataset and no PseudoClip")

    def before_train_epoch(self, runner: Runner) -> None:
        self._update_lengths(runner)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        self._update_lengths(runner)
        # A worker may have been in the middle of this batch when the length changed.
        shortest = min(map(len, data_batch["inputs"]))
        data_batch["inputs"] = [clip[:shortest] for clip in data_batch["inputs"]]
        for clip in data_batch["data_samples"]:
            clip.video_data_samples = clip[:shortest]
        runner.message_hub.update_scalar("train/clip_length", shortest)

    def _update_lengths(self, runner: Runner) -> None:
        stage = bisect_right(self.milestones, runner.epoch if self.by_epoch else runner.iter)
        for clip_length in self.clip_lengths:
            clip_length.set(self.lengths[stage])


def _find_clip_lengths(node: Any) -> Iterator[ClipLength]:
    """Search a data set, those that it wraps, and their pipelines."""
    if isinstance(node, ClipLength):
        yield node
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _find_clip_lengths(item)
    else:
        for name in ("clip_length", "dataset", "datasets", "pipeline", "transforms"):
            if hasattr(node, name):
                yield from _find_clip_lengths(getattr(node, name))


@HOOKS.register_module()
class SaveResultsHook(Hook):
    """Write the result of each test video or image into `output_dir`, in the given formats."""

    def __init__(self, output_dir: str, formats: Sequence[str] = ("json",)) -> None:
        self.output_dir = Path(output_dir)
        self.outputs = Outputs(formats)
        self.sources: dict[str, str] = {}

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Sequence = ()
    ) -> None:
        for output in outputs:
            result = output if isinstance(output, VideoResult) else _to_video_result(output)
            stem, path = result.source.stem, result.source.path
            if self.sources.setdefault(stem, path) != path:
                raise InputError(path, f"its result would replace that of {self.sources[stem]}")
            self.outputs.save(result, self.output_dir, stem)


def _to_video_result(sample: Any) -> VideoResult:
    instances = to_text_instances(sample.pred_instances.to_dict())
    words = zip(
        instances.texts or [""] * len(instances), instances.scores.tolist(), instances.polygons
    )
    tracks = [
        Track(number, text, score, [Span(0, 0, polygon)])
        for number, (text, score, polygon) in enumerate(words, 1)
    ]
    height, width = sample.ori_shape
    return VideoResult(SourceInfo(str(Path(sample.img_path).resolve()), width, height, 1), tracks)


@HOOKS.register_module()
class VisualizationHook(Hook):
    """Send validation and test samples, with their predictions, to the visualizer's backends.

    Args:
        enable: Draw at all.
        interval: Draw every n-th batch.
        frames_per_video: The number of evenly spaced frames that are drawn of a video.
        draw_gt: Draw the ground truth beside the predictions.
    """

    def __init__(
        self,
        enable: bool = True,
        interval: int = 1,
        frames_per_video: int = 3,
        draw_gt: bool = True,
    ) -> None:
        self.enable = enable
        self.interval = interval
        self.frames_per_video = frames_per_video
        self.draw_gt = draw_gt

    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Sequence = ()
    ) -> None:
        if not self.enable or batch_idx % self.interval:
            return
        # `runner.iter` would build the training loop, which a test does not have.
        step = runner.message_hub.get_info("iter", 0)
        for name, path, sample in self._get_frames(data_batch, outputs):
            image = mmcv.imread(str(path), "color_ignore_orientation", channel_order="rgb")
            runner.visualizer.add_datasample(name, image, sample, draw_gt=self.draw_gt, step=step)

    after_test_iter = after_val_iter

    def _get_frames(self, data_batch: Any, outputs: Sequence) -> Iterator[tuple[str, Any, Any]]:
        """Yield the name, the image's path and the data sample of each frame to draw."""
        for index, output in enumerate(outputs):
            if not isinstance(output, VideoResult):
                yield Path(output.img_path).stem, output.img_path, output
                continue
            video: Sample = data_batch[index]
            positions = np.linspace(0, len(video.frames) - 1, self.frames_per_video)
            for frame in np.unique(positions.round().astype(int)).tolist():
                sample = BaseDataElement(
                    gt_instances=_get_instances(video.truth, frame),
                    pred_instances=_get_instances(output, frame),
                )
                yield f"{video.name}_{frame:06}", video.frames[frame], sample


def _get_instances(result: VideoResult, frame: int) -> InstanceData:
    visible = [(track, span) for track in result.tracks if (span := track.at(frame))]
    return InstanceData(
        instances_ids=np.array([track.id for track, _ in visible]),
        polygons=[span.polygon for _, span in visible],
        texts=[span.text or track.text for track, span in visible],
        ignored=[span.ignored for _, span in visible],
    )
