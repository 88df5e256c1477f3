"""Write stored results in other formats, without spotting again."""

import argparse
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from vtspot.errors import InputError, UsageError
from vtspot.io.notes import capture_notes

from . import options
from .terminal import err, escape_controls, out, print_error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        nargs="+",
        type=Path,
        metavar="RESULT",
        help="a JSON file from vtspot spot, or a tree of them",
    )
    options.add_output_options(parser, default_format=None)
    parser.add_argument(
        "--video",
        type=Path,
        help="where the source is now, if it has moved (overlay, html and crops)",
    )
    parser.add_argument(
        "--redo", action="store_true", help="also replace files that are not this video's outputs"
    )
    options.add_filter_options(parser)


def run(args: argparse.Namespace) -> int:
    from vtspot.io.formats.outputs import Outputs

    Outputs(args.format)  # Refuses an unknown format once, not for each file.
    failures: list[InputError] = []

    def report_failure(error: InputError) -> None:
        failures.append(error)
        print_error(error)

    exports = list(_plan_exports(args.results, args.output, report_failure))
    if args.video and len(exports) > 1:
        raise UsageError(f"--video names the source of one result, but there are {len(exports)}")
    paths_by_stem: dict[str, Path] = {}
    for result_path, output_directory in exports:
        stem = str(output_directory / result_path.stem).casefold()
        if (other := paths_by_stem.setdefault(stem, result_path)) != result_path:
            cause = "would share their outputs; export a directory that holds both"
            raise UsageError(f"{other} and {result_path} {cause}")
    for result_path, output_directory in exports:
        try:
            _export_result(result_path, output_directory, args)
        except InputError as error:
            report_failure(error)
    return 1 if failures else 0


def _plan_exports(
    paths: list[Path], output_root: Path, on_error: Callable[[InputError], None]
) -> Iterator[tuple[Path, Path]]:
    """Yield each result with its output directory. Trees are mirrored as `spot` mirrors them."""
    from vtspot.io.formats.result_files import is_directory, iter_json_files

    trees = set(filter(is_directory, paths))
    for path in dict.fromkeys(paths):
        if path not in trees:
            yield path, output_root
            continue
        mirror = output_root / path.resolve().name if len(trees) > 1 else output_root
        files = sorted(filter(_may_be_result, map(Path, iter_json_files(path, on_error))))
        if not files:
            on_error(InputError(path, "holds no vtspot results; `vtspot spot` writes them as JSON"))
        yield from ((file, mirror / file.parent.relative_to(path)) for file in files)


def _may_be_result(path: Path) -> bool:
    from vtspot.io.formats.result_texts import read_texts

    try:
        return read_texts(path) is not None
    except InputError:
        return True  # Its export reports the cause.


def _export_result(result_path: Path, output_directory: Path, args: argparse.Namespace) -> None:
    from vtspot.io.fingerprint import compute_fingerprint
    from vtspot.io.formats.guarded import GuardedOutputs
    from vtspot.io.formats.provenance import locate_source
    from vtspot.io.formats.result_json import read_result

    stored = read_result(result_path)
    result = options.build_result_filter(args).apply(stored)
    if args.video:
        if not os.access(args.video, os.F_OK):
            raise InputError(args.video, "no such file")
        result.source.path = str(args.video.absolute())
        result.source.fingerprint = compute_fingerprint(args.video)
    result.source.path = locate_source(result.source, (result_path.parent, output_directory))
    outputs = GuardedOutputs(args.format, args.redo, result_path)
    outputs.check(output_directory, result_path.stem, [result_path], result.source.path)
    notes = result.notes[len(stored.notes) :]
    with capture_notes(notes):
        for path in outputs.save(result, output_directory, result_path.stem):
            out.print(f"Wrote {escape_controls(path)}")
    for note in notes:
        err.print(escape_controls(f"{result_path}: {note}"))
    if not result.complete:
        raise InputError(result_path, "the result is incomplete, as its video was damaged")
