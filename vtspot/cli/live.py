"""`vtspot spot` on standard input or a URL, and with --events."""

import argparse
import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtspot.errors import UsageError
from vtspot.io.notes import capture_notes

from . import options
from .terminal import err, escape_controls, out, print_error, write_plain
from .tracks import format_count, print_tracks

if TYPE_CHECKING:
    from vtspot.io.sources.stream import StreamSource

#: These formats read the video a second time.
_FORMATS_WITH_PIXELS = {"overlay", "crops"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("live video").add_argument
    add("--events", action="store_true", help="print changes as JSON lines; files need --format")
    add(
        "--drop-frames",
        action=argparse.BooleanOptionalAction,
        help="when the model lags behind a stream (default: if the stream is live)",
    )


def is_stream(location: str) -> bool:
    """Whether an input is standard input or a URL. An existing file is never one."""
    return location == "-" or ("://" in location and not os.path.lexists(location))


def run(args: argparse.Namespace) -> int:
    from vtspot.apis.live import iter_live_tracks
    from vtspot.io.fingerprint import compute_fingerprint
    from vtspot.io.formats.guarded import GuardedOutputs
    from vtspot.io.sources import open_source
    from vtspot.io.sources.stream import StreamSource, get_stream_name
    from vtspot.structures import VideoResult

    if len(args.inputs) > 1 or args.ray:
        raise UsageError("standard input, a URL and --events take one input, and no --ray")
    [location] = args.inputs
    outputs = GuardedOutputs(args.format or ([] if args.events else ["json"]), args.redo)
    if is_stream(location):
        name = get_stream_name(location)
        if formats := _FORMATS_WITH_PIXELS.intersection(outputs.writers):
            raise UsageError(f"--format {min(formats)} needs a file: a stream is read only once")
        # The time keeps the results of several runs on one stream apart.
        stem = f"{'stdin' if location == '-' else 'stream'}-{datetime.now():%Y%m%d-%H%M%S}"
        path = ""
    else:
        name, stem, path = location, open_source(location).info.stem, location
    if outputs.writers:
        outputs.check(args.output, stem, source=path)
    inferencer = options.build_inferencer(args)

    # A stream is opened only now, as frames would pile up while the model loads.
    stream = None if path else StreamSource(location, args.start, args.end, args.drop_frames)
    source = stream or open_source(Path(path), args.start, args.end)
    if path and outputs.writers:
        source.info.fingerprint = compute_fingerprint(Path(path), sampled=args.end is not None)

    def print_event(event: dict[str, Any]) -> None:
        # ASCII escapes keep control characters out of the terminal.
        is_unread = args.events and not write_plain(f"{json.dumps(event)}\n")
        if is_unread and not outputs.writers:
            source.end = event["time"]

    finished = iter_live_tracks(inferencer.start_session(args.region), source, print_event)
    with _stop_on_signals(stream) if stream else nullcontext():
        tracks = [track for track in finished if outputs.writers]
    tracks.sort(key=lambda track: (track.start, track.id))

    damage = [f"incomplete: {source.damage}"] if source.damage else []
    notes = damage + inferencer.spotter.get_notes()
    result = VideoResult(source.info, tracks, complete=not damage, notes=notes)
    inferencer.finalize_result(result, args.start, args.end, args.region)
    if stream and stream.dropped_frame_count:
        count = stream.dropped_frame_count
        result.notes.append(f"dropped {format_count(count, 'frame')} to keep up with the stream")
    result = options.build_result_filter(args).apply(result)
    notes = result.notes.copy()
    if outputs.writers:
        console = err if args.events else out
        with capture_notes(notes):
            paths = outputs.save(result, args.output, stem)
        if not args.events:
            print_tracks(result.tracks)
        console.print(f"{escape_controls(name)}: {format_count(len(result.tracks))}")
        for written_path in paths:
            console.print(f"Wrote {escape_controls(written_path)}")
    for note in notes:
        (err.print if result.complete else print_error)(escape_controls(f"{name}: {note}"))
    return 0 if result.complete else 1


@contextmanager
def _stop_on_signals(stream: StreamSource) -> Iterator[None]:
    """Let Ctrl-C or SIGTERM end a stream normally, so that its results are written."""
    numbers = signal.SIGINT, signal.SIGTERM
    handlers = {number: signal.signal(number, lambda *_: stream.stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
