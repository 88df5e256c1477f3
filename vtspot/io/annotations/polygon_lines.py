"""Text files with one ``x1,y1,x2,y2,...,text`` line per word.

ICDAR 2015, MLT, Total-Text, CTW1500's test set and the results for them all use this form. The text
is not escaped and may hold commas and digits, so the columns are inferred from all lines of a file.
"""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from vtspot.errors import InputError
from vtspot.structures import VideoResult

from .builder import AnnotationBuilder
from .files import AnnotationFile

_QUAD_SIZE = 8  # Coordinates.
_LINE_START = re.compile(r'x:\s*\[|("?-?[\d.]+"?[\s,;]+){3}')
# A leading zero marks the "000" of the text "1,000".
_COORDINATE = re.compile(r"\s*-?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?\s*")
_CONFIDENCE = re.compile(
    r"\s*(?P<number>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*(?P<percent>%?)\s*"
)
# "1,250" is either a text, or the confidence 1 and the text 250.
_AMBIGUOUS_CONFIDENCE = re.compile(r"\s*\d+\s*,\s*-?\d")
_MLT_SCRIPTS = "arabic|bangla|chinese|hindi|japanese|korean|latin|mixed|none|symbols"
_SCRIPT_COLUMN = re.compile(rf"\s*({_MLT_SCRIPTS})\s*(,|$)", re.IGNORECASE)
# Two trailing commas are padding, unless the second is the whole text.
_COMMA_AS_TEXT = re.compile(rf"(\d|,{_MLT_SCRIPTS.replace('|', '|,')}),,$", re.IGNORECASE)
_ICDAR_GT_NAME = re.compile(r"gt_img_\d+", re.IGNORECASE)
_GT_NAME = re.compile(r"(poly_)?gt_.*|.*_gt", re.IGNORECASE)


class _Row(NamedTuple):
    """A line's coordinates, and the columns after them; None if there are none."""

    coordinates: list[str]
    tail: str | None


def is_polygon_line(line: str) -> bool:
    return _LINE_START.match(line) is not None


def has_confidence_column(file: AnnotationFile) -> bool:
    """Return whether the lines of `file` unambiguously have a confidence before each text."""
    lines = _remove_padding([_unquote_cells(line) for _, line in file.read_lines()])
    return _is_unambiguous(_split_before_confidence(file, lines))


def read_polygon_lines(
    file: AnnotationFile,
    numbered_lines: list[tuple[int, str]],
    source_has_confidences: Callable[[], bool],
) -> VideoResult:
    """Read coordinates, then nothing, ``[confidence,]text``, ``script,text`` or ``####text``.

    Args:
        source_has_confidences: Decides a file in which every line could be read both with and
            without a confidence, by the other files of its directory or zip.
    """
    builder = AnnotationBuilder("polygon-lines")
    if numbered_lines and numbered_lines[0][1].rstrip(",") == str(len(numbered_lines) - 1):
        numbered_lines = numbered_lines[1:]  # One release of CTW1500 starts with the line count.
    padded_lines = [_unquote_cells(line) for _, line in numbered_lines]
    lines = _remove_padding(padded_lines)
    if lines != padded_lines:
        builder.repairs["files with empty trailing cells read without them"] += 1

    rows = _split_before_confidence(file, lines)
    if rows and (_is_unambiguous(rows) or source_has_confidences()):
        for (number, _), row in zip(numbered_lines, rows):
            if _parse_confidence(row) is None:
                cause = f"line {number}: has no confidence before its text, unlike most lines"
                raise InputError(file.path, cause)
        rows = _drop_first_column(rows)
    else:
        rows = _split_rows(file, lines)
        if _has_script_column(rows):
            rows = _drop_first_column(rows)

    has_texts = _has_texts(rows)
    for (number, _), (coordinates, text) in zip(numbered_lines, rows):
        with file.locate_errors(f"line {number}"):
            # Triangles occur in real data, but under these conditions a number was lost.
            is_truncated = _is_icdar_gt(file) or not has_texts or text is None or "," in text
            if not coordinates or (len(coordinates) < _QUAD_SIZE and is_truncated):
                raise ValueError("does not start with 8 or more comma-separated numbers")
            builder.add_instance(coordinates, None if text is None else _unquote_text(text))
    return builder.build_image()


def _unquote_cells(line: str) -> str:
    """Undo a CSV writer that quotes every cell, and drop the trailing empty cells."""
    if not line.startswith('"') or len(line) > csv.field_size_limit():
        return line
    cells = next(csv.reader([line]))
    while cells and not cells[-1]:
        cells.pop()
    return ",".join(cells)


def _unquote_text(text: str) -> str:
    text = text.strip()
    if len(text) > 2 and text[0] == text[-1] == '"':
        return re.sub(r'""|\\"', '"', text[1:-1])
    return text


def _remove_padding(lines: list[str]) -> list[str]:
    """Remove the empty cells with which a spreadsheet pads all rows to the same length.

    In a file that shows no sign of padding, a trailing comma is part of the text.
    """
    ends_with_comma = [line.endswith(",") for line in lines]
    cell_counts = {re.sub(r',"[^"]*"', ",", line).count(",") for line in lines}
    is_rectangular = len(cell_counts) == 1 and any(ends_with_comma)
    has_empty_cells = any(line.endswith(",,") and not _COMMA_AS_TEXT.search(line) for line in lines)
    if has_empty_cells or (len(lines) > 1 and (is_rectangular or all(ends_with_comma))):
        return [line.rstrip(", \t") for line in lines]
    return lines


def _split_line(line: str, max_coordinates: int | None = None) -> _Row:
    before, separator, after = line.partition(",####")
    cells = before.split(",")
    count = len(list(takewhile(_COORDINATE.fullmatch, cells[:max_coordinates])))
    if separator and count == len(cells):
        return _Row(cells, after or "###")
    count -= count % 2
    return _Row(cells[:count], ",".join(line.split(",")[count:]) or None)


def _split_rows(file: AnnotationFile, lines: Sequence[str]) -> list[_Row]:
    rows = [_split_line(line) for line in lines]
    # ICDAR's files hold quadrilaterals, so further numbers are text. Other data sets use the same
    # file names for polygons of six or more vertices.
    if _is_icdar_gt(file) and not _has_long_polygons(rows):
        return [_split_line(line, _QUAD_SIZE) for line in lines]
    return _restore_numeric_tails(rows) if _has_texts(rows) else rows


def _restore_numeric_tails(rows: Sequence[_Row]) -> list[_Row]:
    """Move the last two numbers of a row without a tail, such as "1,250", into its tail."""
    return [
        _Row(row.coordinates[:-2], ",".join(row.coordinates[-2:]))
        if row.tail is None and len(row.coordinates) > _QUAD_SIZE
        else row
        for row in rows
    ]


def _split_before_confidence(file: AnnotationFile, lines: Sequence[str]) -> list[_Row]:
    """Return rows whose tails mostly start with a confidence, or none if there is no such split."""
    if _GT_NAME.fullmatch(file.path.stem):
        return []
    polygon_rows = [_split_line(line) for line in lines]
    quad_rows = [_split_line(line, _QUAD_SIZE) for line in lines]
    if not _has_long_polygons(polygon_rows) and _mostly_have_confidences(quad_rows):
        return quad_rows
    polygon_rows = _restore_numeric_tails(polygon_rows)
    is_result = file.path.stem.lower().startswith("res_")
    return polygon_rows if _mostly_have_confidences(polygon_rows, any_scale=is_result) else []


def _mostly_have_confidences(rows: Sequence[_Row], any_scale: bool = False) -> bool:
    confidences = [value for row in rows if (value := _parse_confidence(row)) is not None]
    return 2 * sum(any_scale or 0 <= value <= 1 for value in confidences) > len(rows)


def _parse_confidence(row: _Row) -> float | None:
    match = _CONFIDENCE.fullmatch((row.tail or "").partition(",")[0])
    if match is None:
        return None
    return float(match["number"]) / (100 if match["percent"] else 1)


def _is_unambiguous(rows: Sequence[_Row]) -> bool:
    tails = (row.tail or "" for row in rows if _parse_confidence(row) is not None)
    return any("," in tail and not _AMBIGUOUS_CONFIDENCE.match(tail) for tail in tails)


def _has_script_column(rows: Sequence[_Row]) -> bool:
    """Return whether `rows` are MLT's: all have a further column, and some name a known script."""
    are_quads = all(len(row.coordinates) == _QUAD_SIZE for row in rows)
    tails = [row.tail or "" for row in rows]
    has_known_script = any("," in tail and _SCRIPT_COLUMN.match(tail) for tail in tails)
    all_have_column = all("," in tail or _SCRIPT_COLUMN.match(tail) for tail in tails)
    return are_quads and has_known_script and all_have_column


def _drop_first_column(rows: Sequence[_Row]) -> list[_Row]:
    return [_Row(row.coordinates, (row.tail or "").partition(",")[2]) for row in rows]


def _has_texts(rows: Sequence[_Row]) -> bool:
    return 2 * sum(row.tail is not None for row in rows) >= len(rows)


def _has_long_polygons(rows: Sequence[_Row]) -> bool:
    return any(len(row.coordinates) >= 12 and row.tail for row in rows)


def _is_icdar_gt(file: AnnotationFile) -> bool:
    return _ICDAR_GT_NAME.fullmatch(file.path.stem) is not None
