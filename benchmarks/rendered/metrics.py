"""Counts of one clip's errors. They add up over clips."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pysubs2
import shapely
from rapidfuzz import fuzz
from scipy.optimize import linear_sum_assignment

from vtspot.evaluation import score_video
from vtspot.structures import SourceInfo, Span, Track, VideoResult

type Record = dict[str, Any]

TIME_TOLERANCE = 0.1 + 1e-6
HIGH_SCORE = 0.95
#: Ground truth is "don't care" in frames where it is thinner than this, or crosses the border.
MIN_TEXT_HEIGHT = 9


@dataclass
class ClipScore:
    """Named counts, and one line for each error."""

    counts: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)


def normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


def read_cues(path: Path) -> list[Record]:
    events = pysubs2.load(str(path), format_="srt")
    return [{"start": e.start / 1000, "end": e.end / 1000, "text": e.plaintext} for e in events]


def score_cues(expected: list[Record], predicted: list[Record]) -> ClipScore:
    """Match cues one to one where they overlap in time and half of their text agrees."""
    similarity = np.zeros((len(expected), len(predicted)))
    for row, gt in enumerate(expected):
        for column, cue in enumerate(predicted):
            overlap = min(gt["end"], cue["end"]) - max(gt["start"], cue["start"])
            ratio = fuzz.ratio(gt["text"], cue["text"], processor=normalize_text, score_cutoff=50)
            similarity[row, column] = max(overlap, 0) * ratio
    assignment = zip(*linear_sum_assignment(similarity, maximize=True))
    matches = {row: column for row, column in assignment if similarity[row, column]}

    score = ClipScore(Counter(cues=len(expected)))
    for row, gt in enumerate(expected):
        if row not in matches:
            score.counts["lost"] += 1
            score.errors.append(f"lost   {_format_cue(gt)}")
            continue
        cue = predicted[matches[row]]
        failed = []
        if normalize_text(gt["text"]) != normalize_text(cue["text"]):
            failed.append("text")
        if max(abs(gt[edge] - cue[edge]) for edge in ("start", "end")) > TIME_TOLERANCE:
            failed.append("time")
        score.counts.update([f"wrong_{name}" for name in failed] or ["exact"])
        if failed:
            score.errors.append(f"{'+'.join(failed):6} {_format_cue(gt)} -> {_format_cue(cue)}")
    for column, cue in enumerate(predicted):
        if column not in matches.values():
            score.counts["extra"] += 1
            score.errors.append(f"extra  {_format_cue(cue)}")
    return score


def score_tracks(ground_truth: Record, result: VideoResult) -> ClipScore:
    """Count fragments, false positives, kinds and high-score errors; in scene clips also IDF1."""
    records = ground_truth["tracks"]
    gt_tracks = [_build_track(i, record, ground_truth["size"]) for i, record in enumerate(records)]
    score = ClipScore()
    fragment_counts: Counter[int] = Counter()
    for track in result.tracks:
        overlaps = [_measure_overlap(track, gt) for gt in gt_tracks]
        if max(overlaps, default=0) < 0.2:
            if ground_truth["fully_annotated"]:
                score.counts["false_positives"] += 1
                score.errors.append(f"FP     {_format_track(track)}")
                if track.score >= HIGH_SCORE:
                    score.counts["high_score"] += 1
            continue
        # A line over a covered one lies in both, and belongs to the one that is asked for.
        index = int(np.argmax(np.where([r["ignored"] for r in records], 0.3, 1) * overlaps))
        record = records[index]
        if record["ignored"]:
            continue
        fragment_counts[index] += 1
        if track.kind == record["kind"]:
            score.counts["correct_kind"] += 1
        if track.score >= HIGH_SCORE:
            score.counts["high_score"] += 1
            text, gt_text = normalize_text(track.text), normalize_text(record["text"])
            if text == gt_text or (record["partial"] and text in gt_text):
                score.counts["high_score_correct"] += 1
            else:
                score.errors.append(f"score  {gt_text!r} -> {_format_track(track)}")
    score.counts.update(matched_texts=len(fragment_counts), fragments=fragment_counts.total())
    if ground_truth["fully_annotated"]:
        score.counts += _count_identity_matches(gt_tracks, result)
    return score


def _count_identity_matches(gt_tracks: list[Track], result: VideoResult) -> Counter[str]:
    counts: Counter[str] = Counter()
    for task in ("tracking", "spotting"):
        summary = score_video(VideoResult(SourceInfo(), gt_tracks), result, task).summary()
        box_count = int(summary["truths"] + summary["predictions"])
        counts[f"{task}_boxes"] = box_count
        counts[f"{task}_matched_boxes"] = round(summary["idf1"] * box_count)
    for gt in gt_tracks:
        for index, gt_span in gt.frames():
            if not gt_span.ignored:
                spans = (span for track in result.tracks if (span := track.at(index)))
                counts["gt_boxes"] += 1
                if any(_compute_iof(gt_span, span) > 0.5 for span in spans):
                    counts["covered_boxes"] += 1
    return counts


def _build_track(track_id: int, record: Record, size: list[int]) -> Track:
    spans = []
    for index, polygon in enumerate(np.array(record["polygons"], np.float32), record["first"]):
        is_inside = (polygon >= 0).all() and (polygon <= size).all()
        is_legible = np.linalg.norm(polygon[3] - polygon[0]) >= MIN_TEXT_HEIGHT
        spans.append(Span(index, index, polygon, ignored=not (is_inside and is_legible)))
    return Track(track_id, record["text"], spans=spans)


def _measure_overlap(track: Track, gt: Track) -> float:
    """Return the mean fraction of `track`'s polygon that lies in `gt`, over five of its frames."""
    frames = list(track.frames())
    total = 0.0
    for position in np.linspace(0, len(frames) - 1, 7)[1:-1].round().astype(int):
        index, span = frames[position]
        if gt_span := gt.at(index):
            total += _compute_iof(span, gt_span)
    return total / 5


def _compute_iof(first: Span, second: Span) -> float:
    one, other = (shapely.MultiPoint(span.polygon).convex_hull for span in (first, second))
    return one.intersection(other).area / max(one.area, 1e-6)


def _format_cue(cue: Record) -> str:
    return f"{cue['start']:.2f}-{cue['end']:.2f} {cue['text']!r}"


def _format_track(track: Track) -> str:
    return f"{track.start:.2f}-{track.end:.2f} {track.text!r} at {track.score:.2f}"
