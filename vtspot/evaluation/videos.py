"""Tracking and spotting scores of videos: the CLEAR MOT measures, IDF1 and HOTA."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, identity
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from vtspot.geometry.overlap import Overlap
from vtspot.io.annotations import select_frames
from vtspot.io.annotations.video_xml import ICDAR_VIDEO
from vtspot.structures import VideoResult

from .counts import Counts, check_choice, safe_divide
from .hota import FrameSimilarity, HotaCounts, count_hota
from .video_rules import CHARSETS, VIDEO_RULES, FrameInstances, VideoRules, get_default_charset

# Under rules that are not pooled, these are means over videos.
_AVERAGED_SCORES = ("mota", "motp", "idf1", "motan", "precision", "recall", "f")


@dataclass
class VideoCounts(Counts):
    """The counts of one or more videos, from which all their scores follow.

    Attributes:
        switches: The matches whose predicted id differs from that of the previous match.
        identity_matches: The matches under the best one-to-one pairing of whole tracks (IDTP).
        overlap: The summed IoU of the matches.
        mostly_tracked, partially_tracked, mostly_lost: Numbers of ground-truth tracks.
    """

    switches: int = 0
    identity_matches: int = 0
    overlap: float = 0.0
    mostly_tracked: int = 0
    partially_tracked: int = 0
    mostly_lost: int = 0
    hota: HotaCounts = field(default_factory=HotaCounts, repr=False)

    def summary(self) -> dict[str, float]:
        misses, false_positives = self.truths - self.matches, self.predictions - self.matches
        errors = false_positives + self.switches
        return {
            "mota": safe_divide(self.matches - errors, self.truths),
            "motp": safe_divide(self.overlap, self.matches),
            "idf1": safe_divide(2 * self.identity_matches, self.truths + self.predictions),
            "motan": (safe_divide(errors, self.predictions) + safe_divide(misses, self.truths)) / 2,
            **self.hota.compute_scores(self.truths, self.predictions),
            **super().summary(),
            "switches": self.switches,
            "identity_matches": self.identity_matches,
            "mostly_tracked": self.mostly_tracked,
            "partially_tracked": self.partially_tracked,
            "mostly_lost": self.mostly_lost,
            "misses": misses,
            "false_positives": false_positives,
        }


def score_video(
    ground_truth: VideoResult,
    result: VideoResult,
    task: str = "tracking",
    rules: str = "rrc",
    charset: str | None = None,
) -> VideoCounts:
    """Score one video.

    Args:
        task: ``tracking``, or ``spotting``, in which a match also requires the correct text.
        rules: ``rrc`` for the Robust Reading Competition's, or ``bovtext``.
        charset: The characters that spotting compares: ``official``, ``unicode`` or ``per-text``.
            The default depends on the file formats.
    """
    import motmetrics  # It imports pandas, which image scoring does not need.

    charset = charset or get_default_charset(ground_truth, result)
    check_choice("the task for videos", task, ("tracking", "spotting"))
    check_choice("the rules for videos", rules, VIDEO_RULES)
    check_choice("charset", charset, CHARSETS)
    is_submission = result.settings.get("format") == ICDAR_VIDEO
    protocol = VIDEO_RULES[rules](task == "spotting", is_submission, charset)
    if protocol.spotting:
        result = replace(result, tracks=[track for track in result.tracks if not track.ignored])
    if annotated := ground_truth.settings.get("annotated"):
        ground_truth = select_frames(ground_truth, range(*annotated))
        result = select_frames(result, range(*annotated))

    gt_frames, pred_frames = ground_truth.by_frame(), result.by_frame()
    frames = [
        _compute_similarity(gt_frames.get(index, ()), pred_frames.get(index, ()), protocol)
        for index in sorted(gt_frames.keys() | pred_frames.keys())
    ]
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    candidate_counts: Counter[tuple[int, int]] = Counter()
    for gt_ids, pred_ids, iou in frames:
        is_candidate = protocol.passes_iou_threshold(iou)
        accumulator.update(gt_ids, pred_ids, np.where(is_candidate, 1 - iou, np.nan))
        candidate_counts.update((gt_ids[i], pred_ids[j]) for i, j in np.argwhere(is_candidate))

    events = accumulator.events
    events = events[events["Type"].isin(["MATCH", "SWITCH", "MISS", "FP"])]
    is_match = events["D"].notna()
    tracked_ratios = is_match.groupby(events["OId"]).mean()
    return VideoCounts(
        truths=int(events["OId"].count()),
        predictions=int(events["HId"].count()),
        matches=int(is_match.sum()),
        switches=int((events["Type"] == "SWITCH").sum()),
        identity_matches=_count_identity_matches(candidate_counts),
        overlap=float((1 - events["D"]).sum()),
        mostly_tracked=int((tracked_ratios >= 0.8).sum()),
        partially_tracked=int(tracked_ratios.between(0.2, 0.8, inclusive="left").sum()),
        mostly_lost=int((tracked_ratios < 0.2).sum()),
        hota=count_hota(frames),
    )


def summarize_videos(counts: Mapping[str, VideoCounts], rules: str = "rrc") -> dict[str, Any]:
    """Return the scores as fractions, the counts, and under ``per_video`` the same for each."""
    per_video = {name: video.summary() for name, video in counts.items()}
    overall = sum(counts.values(), VideoCounts()).summary()
    if per_video and not VIDEO_RULES[rules].pooled:
        for key in _AVERAGED_SCORES:
            overall[key] = fmean(video[key] for video in per_video.values())
    return {**overall, "per_video": per_video}


def _compute_similarity(
    gt_instances: FrameInstances, predictions: FrameInstances, rules: VideoRules
) -> FrameSimilarity:
    """Return one frame's scored ids and their IoU, which in spotting is 0 for a wrong text."""
    is_ignored = np.array([rules.is_ignored(track, span) for track, span in gt_instances], bool)
    is_suppressed = np.zeros(len(predictions), bool)
    iou = np.zeros((len(gt_instances), len(predictions)))
    if gt_instances and predictions:
        overlap = Overlap(
            [rules.get_scored_points(span.polygon) for _, span in gt_instances],
            [rules.get_scored_points(span.polygon) for _, span in predictions],
            convex=True,
        )
        is_suppressed = rules.find_suppressed(overlap)[is_ignored].any(axis=0)
        iou = overlap.iou
        if rules.spotting:
            iou = np.where(rules.match_texts(gt_instances, predictions), iou, 0)
    return FrameSimilarity(
        [track.id for (track, _), removed in zip(gt_instances, is_ignored) if not removed],
        [track.id for (track, _), removed in zip(predictions, is_suppressed) if not removed],
        iou[~is_ignored][:, ~is_suppressed],
    )


def _count_identity_matches(candidate_counts: Mapping[tuple[int, int], int]) -> int:
    """Return the maximum sum of `candidate_counts` over one-to-one pairings of tracks.

    motmetrics allocates three dense matrices over all ids for this: gigabytes for dense text.
    """
    if not candidate_counts:
        return 0
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in zip(*candidate_counts))
    weights = csr_matrix((np.array(list(candidate_counts.values())) + 1, (rows, columns)))
    # A dummy column for each row makes a full matching possible. All weights are offset by 1.
    padded = hstack([weights, identity(weights.shape[0])], format="csr")
    pairs = min_weight_full_bipartite_matching(padded, maximize=True)
    return int(padded[pairs].sum()) - weights.shape[0]
