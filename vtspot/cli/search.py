"""Find text in stored results, despite case, accents and small recognition errors."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from vtspot.errors import InputError
from vtspot.io.notes import capture_notes

from .terminal import err, escape_controls, format_timestamp, print_error, write_plain

if TYPE_CHECKING:
    from vtspot.apis.search import Hit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="JSON results, or trees of them")
    modes = parser.add_mutually_exclusive_group()
    for mode, description in {
        "exact": "match the query as typed, ignoring only case",
        "regex": "the query is a Python regular expression; case is ignored",
    }.items():
        modes.add_argument(
            f"--{mode}", dest="mode", action="store_const", const=mode, help=description
        )
    parser.add_argument("--json", action="store_true", help="print the hits as a JSON array")
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write a page of hits with thumbnails"
    )
    parser.set_defaults(mode="fuzzy")


def run(args: argparse.Namespace) -> int:
    from vtspot.apis.search import search

    failures: list[InputError] = []
    hits = search(args.query, args.paths, failures.append, args.mode)
    # Not through rich, which takes 0.1 ms for a line and would expand the tabs.
    write_plain(_format_json(hits) if args.json else _format_lines(hits))
    for failure in failures:
        print_error(failure)
    if not hits and not failures:
        err.print(f"No track holds {escape_controls(args.query)}")
    if args.html:
        from vtspot.apis.search.page import write_hits_page

        notes: list[str] = []
        with capture_notes(notes):
            write_hits_page(args.query, hits, args.html)
        for message in [*notes, f"Wrote {args.html}"]:
            err.print(escape_controls(message))
    return 1 if failures else 0


def _format_lines(hits: list[Hit]) -> str:
    return "".join(
        f"{escape_controls(hit.source)}\t{format_timestamp(hit.start)}\t{escape_controls(hit.text)}\n"
        for hit in hits
    )


def _format_json(hits: list[Hit]) -> str:
    """Return an array with one hit per line. It is ASCII, so it is safe on any terminal."""
    records = (
        {
            "source": hit.source,
            "start": hit.start,
            "end": hit.end,
            "text": hit.text,
            "match": hit.match.type.name.lower(),
            "similarity": round(hit.match.similarity, 4),
            "result": hit.result_path,
            "track_ids": hit.track_ids,
        }
        for hit in hits
    )
    return "[" + ",".join(f"\n{json.dumps(record)}" for record in records) + "\n]\n"
