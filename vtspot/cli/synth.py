"""Render word crops, images or videos with exact ground truth, for training and testing."""

import argparse
import os
import re
from collections.abc import Collection
from pathlib import Path

from vtspot.errors import InputError, UsageError

from .options import parse_positive_integer
from .progress import show_progress_bar
from .terminal import escape_controls, out

SIDE_RANGE = range(64, 4097)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=["words", "images", "videos"])
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty directory")
    add("--count", type=parse_positive_integer, default=100, help="how many (default: 100)")
    add("--seed", type=int, default=0)
    add("--split", choices=["train", "test"], help="splits with disjoint words and photographs")
    add("--plain", action="store_true", help="only signs, with unaccented letters and digits")
    add("--fonts", type=Path, metavar="DIR", help="(default: the system's)")
    add("--words", type=Path, nargs="+", metavar="FILE", help="word lists or any text, in UTF-8")
    add("--backgrounds", type=Path, metavar="DIR", help="photographs with no text in them")
    add(
        "--jobs",
        type=parse_positive_integer,
        default=os.cpu_count(),
        help="processes (default: one a core)",
    )
    add = parser.add_argument_group("images and videos").add_argument
    add("--size", type=_parse_size, default=(640, 384), metavar="WxH", help="(default: 640x384)")
    add("--frames", type=parse_positive_integer, default=32, help="in each video (default: 32)")
    add("--curved", type=float, default=0.15, metavar="FRACTION", help="of signs (default: 0.15)")
    for name, default, description in (
        ("--signs", (2, 8), "in each scene"),
        ("--text-height", (9, 64), "of capitals, in pixels"),
    ):
        text = f"{description} (default: {default[0]} {default[1]})"
        add(name, type=int, nargs=2, default=default, metavar=("MIN", "MAX"), help=text)


def run(args: argparse.Namespace) -> int:
    import cv2

    from vtspot import synthesis
    from vtspot.io.fonts import FONT_SUFFIXES, find_system_fonts
    from vtspot.io.sources import IMAGE_SUFFIXES

    _validate_arguments(args)
    cv2.setNumThreads(1)  # On small images, processes scale better than threads.
    fonts = synthesis.Fonts(
        _find_files(args.fonts, FONT_SUFFIXES) if args.fonts else find_system_fonts()
    )
    photos = _find_files(args.backgrounds, IMAGE_SUFFIXES) if args.backgrounds else []
    backgrounds = synthesis.Backgrounds(photos, args.split)
    if args.fonts and not any(font.path and font.has_glyphs("Ag") for font in fonts.fonts):
        raise InputError(args.fonts, "has no readable font with Latin letters")
    if photos and not backgrounds.photos:
        raise InputError(args.backgrounds, f"has too few photographs for a {args.split} split")
    backgrounds.verify_files()
    word_lists = args.words or [path for path in [Path("/usr/share/dict/words")] if path.is_file()]
    vocabulary = synthesis.Vocabulary(word_lists, args.split, args.plain)
    frames = args.frames if args.kind == "videos" else 1
    options = synthesis.SceneOptions(args.size, frames, args.signs, args.text_height, args.curved)
    with show_progress_bar() as report_progress:
        synthesizer = synthesis.Synthesizer(
            args.output,
            args.count,
            args.seed,
            synthesis.Materials(fonts, vocabulary, backgrounds),
            options,
            args.jobs,
            lambda finished_count: report_progress(args.kind, finished_count, args.count),
        )
        getattr(synthesizer, f"write_{args.kind}")()
    out.print(
        f"Wrote {args.count} {args.kind} to {escape_controls(args.output)}, from "
        f"{len(fonts.fonts)} fonts, {sum(map(len, vocabulary.lists))} words and "
        f"{len(backgrounds.photos)} photographs."
    )
    return 0


def _validate_arguments(args: argparse.Namespace) -> None:
    if not 0 <= args.curved <= 1:
        raise UsageError("--curved is a fraction from 0 to 1")
    if not 0 <= args.signs[0] <= args.signs[1] <= 1000:
        raise UsageError("--signs takes MIN and then MAX, from 0 to 1000")
    if not 4 <= args.text_height[0] <= args.text_height[1]:
        raise UsageError("--text-height takes MIN and then MAX, from 4 up")
    if args.text_height[0] > min(args.size) / 2:
        raise UsageError("--text-height leaves no room for text in an image of this --size")
    # Samples of an earlier run would mix with these, or be replaced by them.
    if args.output.is_dir() and any(args.output.iterdir()):
        raise InputError(args.output, "is not empty; name a new directory")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[x×](\d+)", text.lower())
    if not match or any(int(side) not in SIDE_RANGE for side in match.groups()):
        limits = f"with sides from {SIDE_RANGE[0]} to {SIDE_RANGE[-1]}"
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 640x384, {limits}")
    return int(match[1]), int(match[2])


def _find_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    if not directory.is_dir():
        raise InputError(directory, "no such directory")
    files = [path for path in directory.rglob("[!.]*") if path.suffix.lower() in suffixes]
    if not files:
        raise InputError(directory, f"has no file that ends in {', '.join(sorted(suffixes))}")
    return files
