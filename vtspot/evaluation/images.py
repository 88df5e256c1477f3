"""Detection and end-to-end scores of images and video frames, under the Robust Reading rules."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.structures import TextInstances, VideoResult

from .counts import OVER_HALF, Counts, check_choice
from .lexicons import Lexicon
from .video_rules import FrameInstances

IMAGE_RULES = ("end-to-end", "word-spotting")

_SPECIAL_CHARACTERS = "!?.:,*\"()·[]/'"
# Three or more hyphens and Latin or Greek letters, in the ranges of the official script.
_DICTIONARY_WORD = re.compile("[-A-Za-zÀ-ÖØ-öø-ƿǄ-ɿΆ-Ͽ]{3,}")


def score_image(
    ground_truth: VideoResult,
    predictions: TextInstances,
    task: str = "detection",
    rules: str = "end-to-end",
    frame: int = 0,
) -> Counts:
    """Score the predictions for an image, or for one frame of a video.

    Args:
        task: ``detection``, or ``spotting``, in which a match also requires the correct text.
        rules: For spotting. ``word-spotting`` ignores ground truth that is no dictionary word.
    """
    gt_instances = [(track, span) for track in ground_truth.tracks if (span := track.at(frame))]
    return _match_instances(gt_instances, predictions, task, rules)


def score_frames(
    ground_truth: VideoResult,
    result: VideoResult,
    task: str = "detection",
    rules: str = "end-to-end",
    lexicon: Lexicon | None = None,
) -> Counts:
    """Score each annotated frame as an image, ignoring track ids, and sum the counts."""
    gt_frames, pred_frames = ground_truth.by_frame(), result.by_frame()
    indices = gt_frames.keys() | pred_frames.keys() | {0}
    if annotated := ground_truth.settings.get("annotated"):
        indices = {index for index in indices if index in range(*annotated)}
    counts = Counts()
    for index in indices:
        instances = pred_frames.get(index, [])
        polygons = [span.polygon for _, span in instances]
        texts = [track.text for track, _ in instances]
        predictions = TextInstances(polygons, np.ones(len(instances)), texts)
        if lexicon:
            predictions = lexicon.correct(predictions)
        counts += _match_instances(gt_frames.get(index, []), predictions, task, rules)
    return counts


def summarize_frames(counts: Mapping[str, Counts]) -> dict[str, Any]:
    """Return the scores of the summed counts, and under ``per_video`` those of each video."""
    per_video = {name: video.summary() for name, video in counts.items()}
    return {**sum(counts.values(), Counts()).summary(), "per_video": per_video}


def collect_lexicon(ground_truths: Iterable[VideoResult], rules: str) -> list[str]:
    """Return the sorted, upper-case texts that `rules` score in `ground_truths`."""
    accepted_texts = (
        _get_accepted_texts(track.text, rules)
        for ground_truth in ground_truths
        for track in ground_truth.tracks
        if not track.ignored
    )
    return sorted({max(texts, key=len) for texts in accepted_texts if texts})


def _match_instances(
    gt_instances: FrameInstances, predictions: TextInstances, task: str, rules: str
) -> Counts:
    check_choice("the task for images", task, ("detection", "spotting"))
    check_choice("the rules for images", rules, IMAGE_RULES)
    is_gt_unmatched = np.array([not span.ignored for _, span in gt_instances], bool)
    if task == "spotting":
        accepted_texts = [
            _get_accepted_texts(span.text or track.text, rules) for track, span in gt_instances
        ]
        is_gt_unmatched &= np.array([bool(texts) for texts in accepted_texts], bool)
        pred_texts = [text.upper() for text in predictions.texts or [""] * len(predictions)]

    overlap = Overlap([span.polygon for _, span in gt_instances], predictions.polygons)
    is_pred_unmatched = ~(overlap.iof_second[~is_gt_unmatched] > OVER_HALF).any(axis=0)
    counts = Counts(int(is_gt_unmatched.sum()), int(is_pred_unmatched.sum()))
    # Greedy matching in file order. A pair with the wrong text still consumes both instances.
    for row, column in np.argwhere(overlap.iou > OVER_HALF):
        if is_gt_unmatched[row] and is_pred_unmatched[column]:
            is_gt_unmatched[row] = is_pred_unmatched[column] = False
            if task == "detection" or pred_texts[column] in accepted_texts[row]:
                counts.matches += 1
    return counts


def _get_accepted_texts(gt_text: str, rules: str) -> set[str]:
    """Return the upper-case predictions that match `gt_text`; none if it is "don't care"."""
    if rules == "word-spotting":
        word = re.sub("'[sS]$", "", gt_text).strip("-")
        word = word.translate(dict.fromkeys(map(ord, _SPECIAL_CHARACTERS), " ")).strip()
        return {word.upper()} if _DICTIONARY_WORD.fullmatch(word) else set()
    if not gt_text:
        return set()
    starts = (0, 1) if gt_text[0] in _SPECIAL_CHARACTERS else (0,)
    ends = (None, -1) if gt_text[-1] in _SPECIAL_CHARACTERS else (None,)
    return {gt_text[start:end].upper() for start in starts for end in ends}
