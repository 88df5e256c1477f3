"""Per-video scores as a table, for the terminal and for the log."""

from typing import Any

from rich.table import Column, Table
from rich.text import Text

from vtspot.io.text import escape_controls

_FRACTION_HEADERS = {
    "mota": "MOTA",
    "motp": "MOTP",
    "idf1": "IDF1",
    "hota": "HOTA",
    "precision": "P",
    "recall": "R",
    "f": "F",
}
_COUNT_HEADERS = {"mostly_tracked": "MT", "mostly_lost": "ML", "switches": "IDSW"}


def build_score_table(title: str, scores: dict[str, Any]) -> Table:
    """Return a row for each of ``scores["per_video"]`` and one for all videos, in percent."""
    fraction_keys = [key for key in _FRACTION_HEADERS if key in scores]
    count_keys = [key for key in _COUNT_HEADERS if key in scores]
    headers = _FRACTION_HEADERS | _COUNT_HEADERS
    columns = [
        Column(headers[key], justify="right", no_wrap=True) for key in fraction_keys + count_keys
    ]
    table = Table(
        Column(title, overflow="fold"), *columns, box=None, pad_edge=False, collapse_padding=True
    )
    for name, row in [*scores["per_video"].items(), ("all videos", scores)]:
        table.add_row(
            Text(escape_controls(name)),
            *(f"{100 * row[key]:.2f}" for key in fraction_keys),
            *(str(row[key]) for key in count_keys),
            style="bold" if row is scores else "",
        )
    return table
