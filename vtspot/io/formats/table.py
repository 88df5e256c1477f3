"""CSV: one row for each track."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from vtspot.geometry.polygons import get_bounds
from vtspot.io.text import escape_controls
from vtspot.registry import WRITERS
from vtspot.structures import Track, VideoResult

from .writer import Writer

COLUMNS = "id,start,end,text,score,kind,first_frame,last_frame,left,top,right,bottom"


@WRITERS.register_module("csv")
class CsvWriter(Writer):
    names = ("{stem}.csv",)

    def write(self, result: VideoResult, *paths: Path) -> None:
        write_table(paths[0], result.tracks)


def write_table(
    path: Path, tracks: Iterable[Track], crop_names: Mapping[Track, str] | None = None
) -> None:
    """Write the CSV. With `crop_names`, a last column names each track's image file."""
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        if crop_names is None:
            writer.writerows([COLUMNS.split(","), *map(_format_row, tracks)])
        else:
            writer.writerow([*COLUMNS.split(","), "crop"])
            for track in tracks:
                writer.writerow([*_format_row(track), _format_path(crop_names.get(track, ""))])


def _is_formula(cell: str) -> bool:
    """Whether a spreadsheet would evaluate the cell."""
    return cell.lstrip().startswith(("=", "+", "-", "@"))


def _format_path(relative_path: str) -> str:
    return escape_controls(f"./{relative_path}" if _is_formula(relative_path) else relative_path)


def _format_row(track: Track) -> list:
    text = "\n".join(map(escape_controls, track.text.splitlines()))
    if _is_formula(text):
        text = f"'{text}"
    times = f"{track.start:.3f}", f"{track.end:.3f}"
    frames = track.spans[0].first, track.spans[-1].last
    box = get_bounds(track.best_span.polygon).round().astype(int)
    return [track.id, *times, text, f"{track.score:.3f}", track.kind, *frames, *box]
