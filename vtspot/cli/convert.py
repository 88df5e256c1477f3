"""Prepare a data set for training and testing, or pack results for a competition's server."""

import argparse
from pathlib import Path

from vtspot.errors import InputError, UsageError

from .eval import add_annotation_arguments, print_warning
from .terminal import escape_controls, out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("annotations", type=Path, metavar="ANNOTATIONS", help="a file, a directory or a zip")
    add("-o", "--output", type=Path, required=True, help="the split's directory, or the zip")
    add(
        "--media",
        type=Path,
        help="where the videos, frame directories or images are (default: with the annotations)",
    )
    add_annotation_arguments(parser)
    add(
        "--unlabeled",
        action="store_true",
        help="prepare test videos that have no ground truth; give the videos as ANNOTATIONS",
    )
    add(
        "--submission",
        choices=["icdar2015-video", "dstext", "icdar2015", "motchallenge"],
        help="pack results for this challenge",
    )
    add(
        "--task",
        choices=["tracking", "spotting", "detection"],
        default="spotting",
        help="of the submission (default: spotting)",
    )


def run(args: argparse.Namespace) -> int:
    from vtspot.io.annotations import read_annotations
    from vtspot.io.convert import prepare_split
    from vtspot.io.submission import write_submission

    if bool(args.submission) != (args.output.suffix.lower() == ".zip"):
        raise UsageError("--submission and an output that ends in .zip go together")
    if args.submission and args.output.resolve() == args.annotations.resolve():
        raise InputError(args.output, "the submission would replace this input")
    if args.unlabeled:
        return _prepare_unlabeled(args)
    annotations = read_annotations(args.annotations, args.encoding, args.split, print_warning)
    if args.submission:
        write_submission(annotations, args.output, args.submission, args.task == "spotting")
        written = list(annotations)
    else:
        default_media = args.annotations if args.annotations.is_dir() else args.annotations.parent
        written = prepare_split(
            annotations, args.media or default_media, args.output, print_warning
        )
    tracks = [track for name in written for track in annotations[name].tracks]
    polygon_count = sum(track.frame_count for track in tracks)
    ignored_count = sum(span.ignored for track in tracks for _, span in track.frames())
    out.print(
        f"{escape_controls(args.output)}: {len(written)} of {len(annotations)} videos and images, "
        f"with {polygon_count} polygons, of which {ignored_count} are ignored"
    )
    return int(len(written) < len(annotations))


def _prepare_unlabeled(args: argparse.Namespace) -> int:
    from vtspot.io.convert import list_unlabeled_videos, prepare_split

    if args.submission or args.media or args.split or args.encoding:
        raise UsageError("--unlabeled takes only the videos and -o")
    videos = list_unlabeled_videos(args.annotations, args.output)
    written = prepare_split(videos, args.annotations, args.output, print_warning)
    out.print(f"{escape_controls(args.output)}: {len(written)} of {len(videos)} videos, unlabeled")
    return int(len(written) < len(videos))
