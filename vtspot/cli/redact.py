"""Cover the text in a video or an image, and check what can still be read."""

import argparse
from pathlib import Path

from . import options
from .progress import show_progress_bar
from .terminal import err, escape_controls, out, print_error
from .tracks import format_count, print_tracks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="VIDEO", help="a video or an image")
    options.add_output_directory(parser)
    add = parser.add_argument
    add("--save-result", action="store_true", help="also write the covered text as JSON")
    add("--redo", action="store_true", help="also replace files that are not this video's outputs")
    add = parser.add_argument_group("what to cover (default: all text)").add_argument
    parser.set_defaults(pattern=[], kind=[], region=[], track=[])
    add("--pattern", action="append", metavar="REGEX", help="text that matches, in any case")
    add("--kind", action="extend", type=options.parse_kinds, metavar="K,K", help="such as scene")
    add(
        "--region", action="append", type=options.parse_region, metavar="L,T,R,B", help="text in it"
    )
    add("--track", action="extend", type=_parse_ids, metavar="ID,ID", help="ids from vtspot spot")
    add("--result", type=Path, metavar="JSON", help="select from this result of vtspot spot")
    add(
        "--unrecognized",
        action=argparse.BooleanOptionalAction,
        help="cover text that was detected but not read (default: yes, unless --pattern is given)",
    )
    # Options that are not given keep the defaults of `MaskOptions`.
    add = parser.add_argument_group("masks", argument_default=argparse.SUPPRESS).add_argument
    add("--style", choices=("fill", "pixelate", "blur"), help="(default: fill)")
    add("--padding", type=options.parse_number, metavar="RATIO", help="margin in text heights")
    add(
        "--time-padding",
        type=options.parse_seconds,
        metavar="SECONDS",
        help="before and after the text",
    )
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from vtspot.apis import MaskOptions, Selection, read_result, redact_video
    from vtspot.io.sources import open_source

    selection = Selection(args.pattern, args.kind, args.region, args.track, args.unrecognized)
    given = vars(args).keys() & MaskOptions.__dataclass_fields__
    mask_options = MaskOptions(**{name: getattr(args, name) for name in given})
    result = read_result(args.result) if args.result else None
    open_source(args.source)  # Refuses bad input before any weights are fetched.
    inferencer = options.build_inferencer(args)
    with show_progress_bar() as show_progress:
        report = redact_video(
            args.source,
            args.output,
            selection,
            mask_options,
            inferencer,
            result,
            save_result=args.save_result,
            redo=args.redo,
            on_progress=show_progress,
        )
    print_tracks(report.readable, max_row_count=len(report.readable))
    covered, readable = format_count(len(report.covered)), format_count(len(report.readable))
    out.print(
        f"{escape_controls(args.source.name)}: covered {covered}; {readable} can still be read"
    )
    for path in report.paths:
        out.print(f"Wrote {escape_controls(path)}")
    for note in report.notes:
        err.print(escape_controls(f"{args.source}: {note}"))
    if report.leaks:
        ids = ", ".join(str(track.id) for track in report.leaks)
        print_error(f"{report.paths[0]}: selected text is still readable (id {ids} above)")
    return 0 if report.complete and not report.leaks else 1


def _parse_ids(text: str) -> list[int]:
    return [options.parse_positive_integer(part.strip()) for part in text.split(",")]
