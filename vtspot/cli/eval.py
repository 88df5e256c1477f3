"""Score results against the ground truth, under the benchmarks' official rules."""

import argparse
import json
from pathlib import Path

from vtspot.errors import UsageError

from .terminal import err, escape_controls, out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ground_truth", type=Path, metavar="TRUTH", help="a file, a directory or a zip")
    add("result", type=Path, metavar="RESULT", help="a file, a directory or a zip")
    add("--task", required=True, choices=["tracking", "spotting", "detection"])
    add(
        "--rules",
        choices=["rrc", "bovtext", "end-to-end", "word-spotting"],
        help="the first two are for videos, the others for images (default: by file format)",
    )
    add(
        "--charset",
        choices=["official", "unicode", "per-text"],
        help="the characters that spotting in videos compares (default: by file format)",
    )
    add("--lexicon", choices=["none", "full", "strong", "weak", "generic"], default="none")
    add("--words", type=Path, help="the lexicon: a word list, or for strong a directory or zip")
    add("--spellings", type=Path, help="the lexicon's pair list, if it has one")
    add("--json", action="store_true", help="print one JSON object")
    add_annotation_arguments(parser)


def add_annotation_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", help="which of COCO-Text's sets to read, such as train or val")
    parser.add_argument("--encoding", help="of all ground-truth files, if not UTF-8, such as gbk")


def print_warning(line: str) -> None:
    err.print(escape_controls(line), style="yellow")


def run(args: argparse.Namespace) -> int:
    from vtspot.evaluation import Lexicons
    from vtspot.evaluation.benchmark import score_dataset
    from vtspot.evaluation.tables import build_score_table
    from vtspot.io.annotations import read_annotations

    if (args.lexicon == "none") != (args.words is None):
        raise UsageError("--lexicon and --words go together")
    lexicons = Lexicons(args.lexicon, args.words, args.spellings) if args.words else None
    ground_truths = read_annotations(args.ground_truth, args.encoding, args.split, print_warning)
    results = read_annotations(args.result, report=print_warning)
    paths = args.ground_truth, args.result
    are_single_files = all(path.is_file() and path.suffix.lower() != ".zip" for path in paths)
    if are_single_files and len(ground_truths) == len(results) == 1:
        results = dict(zip(ground_truths, results.values()))  # Paired whatever their names.
    scores = score_dataset(
        ground_truths, results, args.task, args.rules, lexicons, args.charset, print_warning
    )
    if args.json:
        print(json.dumps(scores, indent=1))
    elif "per_video" in scores:
        out.print(build_score_table(f"{scores['task']}, {scores['rules']}", scores))
    else:
        out.print(
            "precision {precision:.2%}, recall {recall:.2%}, F {f:.2%} ({matches} matches "
            "among {predictions} predictions and {truths} ground-truth instances)".format(**scores)
        )
    return 0
