"""Accuracy and CPU time of the video pipeline on rendered clips with exact ground truth.

Clips and each clip's results are cached in the work directory: a repeated command only scores.
"""

import argparse
import json
import time
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import cv2
from rendered.catalog import CATEGORIES, SPLITS, list_clips
from rendered.footage import Footage
from rendered.metrics import ClipScore, read_cues, score_cues, score_tracks
from rendered.scenes import SCENE_CATEGORIES

from vtspot.apis import VideoTextInferencer, read_result

#: Each column's numerator, denominator and format.
COLUMNS = {
    "cues": ("cues", None, "d"),
    "exact": ("exact", "cues", ".1%"),
    "text err": ("wrong_text", "cues", ".1%"),
    "time err": ("wrong_time", "cues", ".1%"),
    "lost": ("lost", "cues", ".1%"),
    "extra": ("extra", "cues", ".1%"),
    "extra n": ("extra", None, "d"),
    "IDF1": ("tracking_matched_boxes", "tracking_boxes", ".1%"),
    "spot IDF1": ("spotting_matched_boxes", "spotting_boxes", ".1%"),
    "covered": ("covered_boxes", "gt_boxes", ".1%"),
    "fragments": ("fragments", "matched_texts", ".2f"),
    "FP": ("false_positives", None, "d"),
    "kinds": ("correct_kind", "fragments", ".1%"),
    "≥.95 correct": ("high_score_correct", "high_score", ".1%"),
    "noted": ("noted", "clips", ".0%"),
    "CPU s": ("cpu_seconds", None, ".1f"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path, help="gets clips/ and runs/")
    parser.add_argument("run", nargs="?", help="a name for the results (none: only render)")
    parser.add_argument("--data", type=Path, help="real footage: clips/ and total-text/train/")
    parser.add_argument("--model", default="ppocr")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="dev")
    parser.add_argument("--category", nargs="+", choices=CATEGORIES, default=CATEGORIES)
    parser.add_argument("--script", nargs="+", help="such as latin, chinese or japanese")
    parser.add_argument("--count", type=int, help="clips per category (default: the split's)")
    parser.add_argument("--redo", action="store_true", help="replace the run's stored results")
    parser.add_argument("--errors", action="store_true", help="list each error")
    return parser.parse_args()


@cache
def load_inferencer(model: str, weights: Path | None) -> VideoTextInferencer:
    return VideoTextInferencer(model, weights)


def spot_clip(inferencer: VideoTextInferencer, video: Path, directory: Path) -> None:
    started = time.process_time()
    result = inferencer(video)
    cpu_seconds = time.process_time() - started
    with warnings.catch_warnings(action="ignore"):  # Scene clips have no subtitles to write.
        result.save(directory, ["json", "srt"])
    (directory / f"{video.stem}.seconds").write_text(str(cpu_seconds))


def score_clip(video: Path, directory: Path) -> ClipScore:
    ground_truth = json.loads(video.with_suffix(".json").read_text())
    result = read_result(directory / f"{video.stem}.json")
    cues = read_cues(directory / f"{video.stem}.srt")
    score, track_score = score_cues(ground_truth["cues"], cues), score_tracks(ground_truth, result)
    score.counts.update(track_score.counts, clips=1, noted=min(len(result.notes), 1))
    score.counts["cpu_seconds"] = json.loads((directory / f"{video.stem}.seconds").read_text())
    score.errors += track_score.errors
    return score


def print_table(rows: dict[str, Counter[str]]) -> None:
    print(" " * 16, *(name.rjust(6) for name in COLUMNS))
    for row_name, counts in rows.items():
        cells = []
        for name, (numerator, denominator, style) in COLUMNS.items():
            cell = "-"
            if denominator is None:
                cell = format(counts[numerator], style)
            elif counts[denominator]:
                cell = format(counts[numerator] / counts[denominator], style)
            cells.append(cell.rjust(max(6, len(name))))
        print(row_name.ljust(16), *cells)


def main() -> None:
    args = parse_arguments()
    cv2.setNumThreads(1)
    footage = Footage(args.data)
    clip_directory = args.work_directory / "clips" / ("real" if args.data else "drawn")
    clip_directory.mkdir(parents=True, exist_ok=True)
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for category in args.category:
        for spec in list_clips(SPLITS[args.split], category, args.count):
            if args.script and spec.script not in args.script:
                continue
            video = spec.save_clip(footage, clip_directory)
            if not args.run:
                continue
            directory = args.work_directory / "runs" / args.run
            if args.redo or not (directory / f"{spec.name}.seconds").exists():
                spot_clip(load_inferencer(args.model, args.weights), video, directory)
            score = score_clip(video, directory)
            if args.errors:
                for error in score.errors:
                    print(f"{spec.name}: {error}", flush=True)
            rows[category].update(score.counts)
            if category == "plain":
                totals[f"plain {spec.script}"].update(score.counts)
            if category != "unsupported":
                group = "scenes" if category in SCENE_CATEGORIES else "subtitles"
                totals[f"all {group}"].update(score.counts)
            totals["all"].update(score.counts)
    print_table(rows | dict(sorted(totals.items(), reverse=True)))


if __name__ == "__main__":
    main()
