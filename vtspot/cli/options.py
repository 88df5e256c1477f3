"""Argument types, and the options that several commands share."""

import argparse
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from .terminal import err, escape_controls

if TYPE_CHECKING:
    from vtspot.apis import VideoTextInferencer
    from vtspot.layout.filters import ResultFilter


def add_output_directory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("outputs"),
        metavar="DIR",
        help="where to write (default: outputs)",
    )


def add_output_options(parser: argparse.ArgumentParser, default_format: str | None) -> None:
    add_output_directory(parser)
    parser.add_argument(
        "-f",
        "--format",
        type=lambda text: tuple(text.split(",")),
        action="extend",
        required=default_format is None,
        metavar="F,F",
        help="any of json, csv, srt, vtt, ass, txt, md, crops, icdar, overlay, html"
        + (f" (default: {default_format})" if default_format else ""),
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME|CONFIG", help="see `vtspot models` (default: ppocr, or builtin)")
    add("--weights", metavar="PATH", help="a checkpoint, or a directory of exported weights")
    add("--lang", help="a script that ppocr does not read by default, such as korean or arabic")
    add("--level", choices=("line", "word"), default="line", help="what one track holds")
    add(
        "--every-frame",
        action="store_true",
        help="run the networks on every frame; many times slower",
    )
    add("--device", default="cpu", help="such as cuda:0, for an NVIDIA GPU (default: cpu)")


def build_inferencer(args: argparse.Namespace) -> VideoTextInferencer:
    """Load the model of :func:`add_model_options`, and print which one was chosen."""
    from vtspot.apis.inferencer import FallbackWarning, VideoTextInferencer

    with warnings.catch_warnings(action="ignore", category=FallbackWarning):
        inferencer = VideoTextInferencer(
            args.model, args.weights, args.level, args.lang, args.every_frame, args.device
        )
    if inferencer.notice:
        err.print(escape_controls(inferencer.notice))
    return inferencer


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tracks to keep (default: all)").add_argument
    add("--min-score", type=parse_score, default=0.0, metavar="SCORE", help="from 0 to 1")
    add("--min-height", type=parse_number, default=0.0, metavar="PIXELS", help="at its largest")
    add("--min-duration", type=parse_seconds, default=0.0, metavar="SECONDS", help="in view")
    add("--kind", type=parse_kinds, action="extend", metavar="K,K", help="such as scene,ticker")


def build_result_filter(args: argparse.Namespace) -> ResultFilter:
    from vtspot.layout.filters import ResultFilter

    kinds = tuple(sorted(set(args.kind or ())))
    return ResultFilter(args.min_score, args.min_height, args.min_duration, kinds)


def parse_number(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a non-negative number, such as 0.5")
    return float(text)


def parse_score(text: str) -> float:
    if (score := parse_number(text)) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a score from 0 to 1")
    return score


def parse_kinds(text: str) -> list[str]:
    from vtspot.structures import TRACK_KINDS

    kinds = [kind.strip().lower() for kind in text.split(",")]
    if not set(kinds) <= set(TRACK_KINDS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of {', '.join(TRACK_KINDS)}")
    return kinds


def parse_seconds(text: str) -> float:
    """Parse 75.5, 1:15.5 or 0:01:15,500."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+[.,]?\d*|\.\d+)", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 75.5 or 1:15.5")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def parse_region(text: str) -> tuple[int, int, int, int]:
    if not re.fullmatch(r"\d+(,\d+){3}", text.replace(" ", "")):
        raise argparse.ArgumentTypeError(f"{text!r} is not LEFT,TOP,RIGHT,BOTTOM in whole pixels")
    left, top, right, bottom = map(int, text.split(","))
    if right <= left or bottom <= top:
        raise argparse.ArgumentTypeError(f"{text!r} is empty: the order is LEFT,TOP,RIGHT,BOTTOM")
    return left, top, right, bottom


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)
