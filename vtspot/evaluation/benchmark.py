"""Scoring a set of results against a set of ground truths, paired by name."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from vtspot.errors import UsageError
from vtspot.io.annotations import is_image_annotation, is_labeled
from vtspot.io.annotations.names import join_names, pair_names
from vtspot.io.annotations.video_xml import ICDAR_VIDEO
from vtspot.io.transcriptions import has_unofficial_script, normalize_for_icdar
from vtspot.structures import SourceInfo, VideoResult

from .counts import Counts
from .images import score_frames, summarize_frames
from .lexicons import Lexicons
from .video_rules import VIDEO_RULES, get_default_charset, get_default_rules
from .videos import score_video, summarize_videos

type ResultsByName = Mapping[str, VideoResult]


def score_dataset(
    ground_truths: ResultsByName,
    results: ResultsByName,
    task: str,
    rules: str | None = None,
    lexicons: Lexicons | None = None,
    charset: str | None = None,
    report: Callable[[str], object] = lambda line: None,
) -> dict[str, Any]:
    """Return the scores, and under ``missing`` the names of ground truths without a result.

    Args:
        task: ``tracking``, ``spotting`` or ``detection``, which scores each frame as an image.
        rules: By default ``end-to-end`` for images, ``bovtext`` for its format, and else ``rrc``.
        charset: For spotting in videos; see :func:`score_video`.
        report: Called with a warning for each condition that may explain an unexpected score.
    """
    images = [name for name, gt in ground_truths.items() if is_image_annotation(gt)]
    has_only_images = len(images) == len(ground_truths)
    is_per_frame = task == "detection" or (task == "spotting" and has_only_images)
    if unlabeled := [name for name, gt in ground_truths.items() if not is_labeled(gt)]:
        raise UsageError(f"videos prepared with --unlabeled have no score: {join_names(unlabeled)}")
    if images and not is_per_frame:
        raise UsageError(f"{task} in videos cannot be scored on images: {join_names(images)}")
    if lexicons and not (is_per_frame and task == "spotting"):
        raise UsageError("a lexicon applies to spotting in images only")
    if charset and (is_per_frame or task != "spotting"):
        raise UsageError("--charset applies to spotting in videos only")
    if task == "spotting":
        _require_texts(ground_truths, "ground truth")
        _require_texts(results, "result")

    result_names = pair_names(ground_truths, results)
    missing = [name for name in ground_truths if name not in result_names]
    if missing:
        report(f"no result, so scored as all missed: {join_names(missing)}")
    if unpaired := sorted(results.keys() - set(result_names.values())):
        report(f"no ground truth, so not scored: {join_names(unpaired)}")
    pairs = {
        name: (gt, VideoResult(SourceInfo()) if name in missing else results[result_names[name]])
        for name, gt in ground_truths.items()
    }

    if is_per_frame:
        rules = rules or "end-to-end"
        counts = {
            name: score_frames(*pair, task, rules, lexicons.get_lexicon(name) if lexicons else None)
            for name, pair in pairs.items()
        }
        scores: dict[str, Any] = (
            sum(counts.values(), Counts()).summary()
            if has_only_images
            else summarize_frames(counts)
        )
    else:
        rules = rules or get_default_rules(ground_truths.values())
        videos = {name: score_video(*pair, task, rules, charset) for name, pair in pairs.items()}
        scores = summarize_videos(videos, rules)
        if empty := [name for name, video in videos.items() if not video.truths]:
            report(f"the ground truth has no scored text, so scores are 0: {join_names(empty)}")

    names_by_warning = defaultdict(list)
    for name, pair in pairs.items():
        for warning in _find_warnings(*pair, task, rules, charset):
            names_by_warning[warning].append(name)
    for warning, names in names_by_warning.items():
        report(f"{warning}: {join_names(names)}")
    return {"task": task, "rules": rules, **scores, "missing": missing}


def _require_texts(annotations: ResultsByName, role: str) -> None:
    tracks = [track for annotation in annotations.values() for track in annotation.tracks]
    scored = [track for track in tracks if not all(span.ignored for span in track.spans)]
    if scored and not any(track.text or track.spans[0].text for track in scored):
        raise UsageError(f"spotting needs transcriptions, and the {role} has none")


def _find_warnings(
    ground_truth: VideoResult, result: VideoResult, task: str, rules: str, charset: str | None
) -> Iterator[str]:
    """Yield the conditions that may explain an unexpected score for one video or image."""
    frame_count = ground_truth.source.frame_count
    has_late_text = any(track.spans[-1].last >= frame_count for track in result.tracks)
    if has_late_text and "annotated" not in ground_truth.settings:
        yield "predictions after the ground truth's last frame are false positives"
    gt_size = ground_truth.source.width, ground_truth.source.height
    result_size = result.source.width, result.source.height
    if all(gt_size + result_size) and gt_size != result_size:
        yield "the ground truth and the result have different frame sizes"
    if not result.complete:
        yield "the result is incomplete"
    if any(result.settings.get(key) for key in ("start", "end", "region")):
        yield "the result was limited by --start, --end or --region"
    gt_has_spaces = any(" " in track.text for track in ground_truth.tracks)
    result_has_spaces = any(" " in track.text for track in result.tracks)
    if result.settings.get("level") == "line" and result_has_spaces and not gt_has_spaces:
        yield "the result has lines and the ground truth words; spot with --level word"
    if task == "spotting" and rules in VIDEO_RULES:
        charset = charset or get_default_charset(ground_truth, result)
        yield from _find_text_warnings(ground_truth, result, rules, charset)


def _find_text_warnings(
    ground_truth: VideoResult, result: VideoResult, rules: str, charset: str
) -> Iterator[str]:
    if any(track.ignored for track in result.tracks):
        yield "predicted tracks with no transcription are not scored"
    is_verbatim = rules == "rrc" and result.settings.get("format") == ICDAR_VIDEO
    is_unnormalized = any(normalize_for_icdar(track.text) != track.text for track in result.tracks)
    if is_verbatim and is_unnormalized and charset != "unicode":
        yield "submitted texts with punctuation, spaces or accents never match"
    if charset == "per-text" and any(has_unofficial_script(t.text) for t in ground_truth.tracks):
        yield "text in scripts that the official scorer deletes is compared (see --charset)"
