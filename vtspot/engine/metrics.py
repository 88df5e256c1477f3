"""The scores of :mod:`vtspot.evaluation`, as metrics for the Runner."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from rich.console import Console
from rich.table import Table

from vtspot.evaluation import Counts, Lexicons, score_image, score_video, summarize_videos
from vtspot.evaluation.counts import check_choice
from vtspot.evaluation.images import IMAGE_RULES, score_frames, summarize_frames
from vtspot.evaluation.tables import build_score_table
from vtspot.evaluation.video_rules import CHARSETS, VIDEO_RULES, get_default_rules
from vtspot.geometry.polygons import as_polygon
from vtspot.io.annotations import make_image_annotation
from vtspot.io.prepared import Sample
from vtspot.registry import METRICS
from vtspot.structures import TextInstances, VideoResult


@METRICS.register_module()
class VideoTextMetric(BaseMetric):
    """Computes ``tracking/idf1``, ``spotting/hota``, ``detection/f`` and so on.

    It logs a table of per-video scores. Videos without ground truth are skipped.

    Args:
        tasks: Any of ``tracking``, ``spotting`` and ``detection``.
        rules: ``rrc`` or ``bovtext``; by default those of the first video's format.
        charset: The characters that spotting compares; see :func:`score_video`.
        per_video: Also return each video's scores, as ``tracking/<name>/idf1``.
    """

    default_prefix = ""

    def __init__(
        self,
        tasks: Sequence[str] = ("tracking", "spotting", "detection"),
        rules: str | None = None,
        charset: str | None = None,
        per_video: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        for task in tasks:
            check_choice("VideoTextMetric.tasks", task, ("tracking", "spotting", "detection"))
        if rules:
            check_choice("VideoTextMetric.rules", rules, VIDEO_RULES)
        if charset:
            check_choice("VideoTextMetric.charset", charset, CHARSETS)
        self.tasks = tasks
        self.rules = rules
        self.charset = charset
        self.per_video = per_video

    def process(self, data_batch: Sequence[Sample], data_samples: Sequence[VideoResult]) -> None:
        for video, result in zip(data_batch, data_samples):
            rules = self.rules = self.rules or get_default_rules([video.truth])
            counts: dict[str, Counts] = {}
            for task in self.tasks if video.is_labeled else ():
                if task == "detection":
                    counts[task] = score_frames(video.truth, result)
                else:
                    counts[task] = score_video(video.truth, result, task, rules, self.charset)
            self.results.append((video.name, counts))

    def compute_metrics(self, results: list) -> dict[str, float]:
        videos: dict[str, dict] = {}
        for index, (name, counts) in enumerate(results):
            if counts:  # Concatenated data sets may repeat a name.
                videos[f"{name}#{index}" if name in videos else name] = counts
        if len(videos) < len(results):
            print_log(f"Not scored: {len(results) - len(videos)} unlabeled videos", "current")
        metrics: dict[str, float] = {}
        for task in self.tasks if videos else ():
            counts = {name: video[task] for name, video in videos.items()}
            if task == "detection":
                scores = summarize_frames(counts)
            else:
                scores = summarize_videos(counts, self.rules or "rrc")
            _log_table(build_score_table(task, scores))
            per_video = scores.pop("per_video")
            metrics |= {f"{task}/{key}": value for key, value in scores.items()}
            for name, video in per_video.items() if self.per_video else ():
                metrics |= {f"{task}/{name}/{key}": value for key, value in video.items()}
        return metrics


def _log_table(table: Table) -> None:
    console = Console(width=160, color_system=None)
    with console.capture() as capture:
        console.print(table)
    print_log(f"\n{capture.get().rstrip()}", "current")


def to_text_instances(predictions: Mapping[str, Any]) -> TextInstances:
    """Convert the ``pred_instances`` of an image. A plain detector's have no texts."""
    scores = np.array([float(score) for score in predictions["scores"]], np.float32)
    polygons = [as_polygon(polygon.tolist()) for polygon in predictions["polygons"]]
    return TextInstances(polygons, scores, predictions.get("texts"))


@METRICS.register_module()
class ImageTextMetric(BaseMetric):
    """Computes ``detection/f``, ``spotting/f``, their precision and recall, and the counts.

    Args:
        tasks: Omit ``spotting`` for a model without a recognizer.
        rules: ``end-to-end`` or ``word-spotting``.
        lexicons: Paths by mode (``full``, ``strong``, ``weak``, ``generic``). Each adds scores
            such as ``spotting_full/f``.
        spellings: The pair lists that some benchmarks add to a lexicon, by mode.
        weighted: Choose a lexicon's word by ICDAR 2015's weighted edit distance, where the model
            gives ``pred_instances.char_probs``, and ``alphabet`` in its samples' metainfo.
    """

    default_prefix = ""

    def __init__(
        self,
        tasks: Sequence[str] = ("detection", "spotting"),
        rules: str = "end-to-end",
        lexicons: Mapping[str, str] | None = None,
        spellings: Mapping[str, str] | None = None,
        weighted: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        for task in tasks:
            check_choice("ImageTextMetric.tasks", task, ("detection", "spotting"))
        check_choice("ImageTextMetric.rules", rules, IMAGE_RULES)
        self.tasks = tasks
        self.rules = rules
        self.lexicons = {
            mode: Lexicons(mode, path, (spellings or {}).get(mode))
            for mode, path in (lexicons or {}).items()
        }
        self.weighted = weighted

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            words, predictions = sample["gt_instances"], sample["pred_instances"]
            polygons = [as_polygon(polygon) for polygon in words["polygons"]]
            texts = words.get("texts", [""] * len(polygons))
            gt = make_image_annotation(polygons, texts, words["ignored"].tolist())
            instances = to_text_instances(predictions)
            counts = {task: score_image(gt, instances, task, self.rules) for task in self.tasks}
            posteriors: tuple = ()
            if self.weighted and "char_probs" in predictions:
                posteriors = predictions["char_probs"], sample["alphabet"]
            for mode, lexicons in self.lexicons.items():
                lexicon = lexicons.get_lexicon(Path(sample["img_path"]).stem)
                corrected = lexicon.correct(instances, *posteriors)
                counts[f"spotting_{mode}"] = score_image(gt, corrected, "spotting", self.rules)
            self.results.append(counts)

    def compute_metrics(self, results: list) -> dict[str, float]:
        totals = {task: sum((image[task] for image in results), Counts()) for task in results[0]}
        return {
            f"{task}/{name}": value
            for task, counts in totals.items()
            for name, value in counts.summary().items()
        }
