"""Reading order on one page: columns by a recursive XY-cut, then rows and their indentation.

Distances are in median text heights, so that nothing depends on the resolution.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from .lines import is_wide

#: A vertical strip without text separates two columns from this width.
MIN_GUTTER_WIDTH = 1.2
#: Narrower text beside a gutter is list markers or line numbers, not a column.
MIN_COLUMN_WIDTH = 3.0
#: Columns end at a taller horizontal strip without text.
MAX_COLUMN_GAP = 2.5
#: Edges within this distance are aligned.
ALIGNMENT_TOLERANCE = 0.4
#: A first row is the title if it is taller than the other rows by this ratio.
TITLE_HEIGHT_RATIO = 1.25
#: Rows further apart than this multiple of the median row pitch get an empty line between them.
PARAGRAPH_PITCH_RATIO = 1.6
#: A detector can extend a box by this much into the blank space beside its text.
MAX_OVERSHOOT = 1.5
#: The characters between two indentation levels. Less is box jitter, and more is unrelated text.
MIN_INDENT_STEP, MAX_INDENT_STEP = 2, 9


@dataclass(frozen=True)
class TextBox:
    """A word, a line or a part of a line, with its axis-aligned box."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, 1.0)

    @property
    def center_y(self) -> float:
        return (self.top + self.bottom) / 2

    def is_in_row_of(self, other: TextBox) -> bool:
        return abs(self.center_y - other.center_y) < max(self.height, other.height) / 2

    def overlaps(self, other: TextBox) -> bool:
        """Whether both are in one row, and share half of the narrower one's width."""
        shared_width = min(self.right, other.right) - max(self.left, other.left)
        return self.is_in_row_of(other) and shared_width > min(self.width, other.width) / 2


#: The boxes at one vertical position.
type Row = list[TextBox]


class _Gutter(NamedTuple):
    """Gutters compare by their length, and then by the number of boxes that start at their edge."""

    row_count: int
    aligned_count: int
    x: float
    first_row: int


def arrange_text(boxes: Sequence[TextBox]) -> tuple[str | None, list[list[str]]]:
    """Return the title, if there is one, and the indented lines of each block in reading order.

    Boxes that overlap, as successive subtitles do, become separate lines in the given order.
    """
    is_rtl = _is_right_to_left("".join(box.text for box in boxes))
    if is_rtl:
        boxes = [replace(box, left=-box.right, right=-box.left) for box in boxes]
    rows = _group_rows(boxes)
    title = None
    if _has_title(rows):
        title = _join_boxes(rows.pop(0), is_rtl).text
    text_height = median(box.height for row in rows for box in row)
    return title, [_format_block(block, is_rtl) for block in _split_blocks(rows, text_height)]


def _is_right_to_left(text: str) -> bool:
    directions = Counter(map(unicodedata.bidirectional, text))
    return directions["R"] + directions["AL"] > directions["L"]


def _group_rows(boxes: Sequence[TextBox]) -> list[Row]:
    """Group boxes from the top down. Within a row they keep the given order."""
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda index: boxes[index].center_y):
        if rows and boxes[index].is_in_row_of(boxes[rows[-1][0]]):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [[boxes[index] for index in sorted(row)] for row in rows]


def _has_title(rows: list[Row]) -> bool:
    if len(rows) < 2 or len(_split_overlapping(rows[0])) > 1:
        return False
    title_height = max(box.height for box in rows[0])
    body_height = median(max(box.height for box in row) for row in rows[1:])
    words = sorted(rows[0], key=lambda box: box.left)
    gap = max((second.left - first.right for first, second in pairwise(words)), default=0)
    return title_height > TITLE_HEIGHT_RATIO * body_height and gap < MIN_GUTTER_WIDTH * title_height


def _split_blocks(rows: list[Row], text_height: float) -> list[list[Row]]:
    """Cut at the best gutter, into the parts above, left, right and below, and recurse."""
    blocks, pending = [], [rows]
    while pending:
        rows = pending.pop()
        gutter = max(_find_gutters(rows, text_height), default=None)
        if gutter is None:
            blocks.append(rows)
            continue
        first, stop = gutter.first_row, gutter.first_row + gutter.row_count
        left, right = _split_at(rows[first:stop], gutter.x)
        parts = rows[:first], _group_rows(left), _group_rows(right), rows[stop:]
        pending += [part for part in reversed(parts) if part]
    return blocks


def _find_gutters(rows: list[Row], text_height: float) -> Iterator[_Gutter]:
    """Yield the gutters. Each ends at the left edge of a box."""
    boxes = [box for row in rows for box in row]
    row_indices = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    lefts, rights = np.array([(box.left, box.right) for box in boxes]).T
    extents = np.array([(min(b.top for b in row), max(b.bottom for b in row)) for row in rows])
    is_gap = extents[1:, 0] - extents[:-1, 1] > MAX_COLUMN_GAP * text_height
    tolerance = ALIGNMENT_TOLERANCE * text_height
    for x in np.unique(lefts // tolerance)[1:] * tolerance:
        is_crossing = (lefts < x) & (rights > x + tolerance - MIN_GUTTER_WIDTH * text_height)
        is_blocked = np.isin(np.arange(len(rows)), row_indices[is_crossing])
        cuts = np.flatnonzero(is_gap | is_blocked[1:] | is_blocked[:-1]) + 1
        for first, stop in pairwise([0, *cuts.tolist(), len(rows)]):
            left, right = _split_at(rows[first:stop], x)
            if stop - first > 1 and _are_columns(left, right, text_height):
                aligned_count = sum(box.left < x + 2 * tolerance for box in right)
                yield _Gutter(stop - first, aligned_count, x, first)


def _split_at(rows: list[Row], x: float) -> tuple[list[TextBox], list[TextBox]]:
    boxes = [box for row in rows for box in row]
    return [box for box in boxes if box.left < x], [box for box in boxes if box.left >= x]


def _are_columns(left: list[TextBox], right: list[TextBox], text_height: float) -> bool:
    """Whether both groups are wide enough, have several rows, and stand side by side."""
    if not left or not right:
        return False
    first, second = _enclose_boxes(left), _enclose_boxes(right)
    shared_height = min(first.bottom, second.bottom) - max(first.top, second.top)
    is_wide = min(first.width, second.width) >= MIN_COLUMN_WIDTH * text_height
    return is_wide and shared_height > 1.5 * text_height


def _enclose_boxes(boxes: Sequence[TextBox], text: str = "") -> TextBox:
    lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes))
    return TextBox(text, min(lefts), min(tops), max(rights), max(bottoms))


def _split_overlapping(row: Row) -> list[Row]:
    """Start a new line at each box that overlaps one of the current line."""
    lines: list[Row] = [[]]
    for box in row:
        if any(box.overlaps(other) for other in lines[-1]):
            lines.append([])
        lines[-1].append(box)
    return lines


def _join_boxes(row: Row, is_rtl: bool) -> TextBox:
    boxes = sorted(row, key=lambda box: box.left)
    # A run of left-to-right words in a right-to-left line keeps its own direction.
    words: list[str] = []
    run_start = 0
    for box in boxes:
        is_embedded = is_rtl and not _is_right_to_left(box.text)
        words.insert(run_start if is_embedded else len(words), box.text)
        if not is_embedded:
            run_start = len(words)
    text = words[0]
    for word, (previous, box) in zip(words[1:], pairwise(boxes)):
        is_cjk = is_wide(text[-1]) and is_wide(word[0])
        is_adjacent = box.left - previous.right < ALIGNMENT_TOLERANCE * box.height
        text += word if is_cjk and is_adjacent else f" {word}"
    return _enclose_boxes(boxes, text)


def _format_block(rows: list[Row], is_rtl: bool) -> list[str]:
    lines = [_join_boxes(line, is_rtl) for row in rows for line in _split_overlapping(row)]
    pitches = [second.center_y - first.center_y for first, second in pairwise(lines)]
    text_height = median(line.height for line in lines)
    max_pitch = PARAGRAPH_PITCH_RATIO * max(median(pitches or [0]), text_height)
    texts = []
    for line, indent, pitch in zip(lines, _measure_indents(lines, text_height), [0, *pitches]):
        if pitch > max_pitch:
            texts.append("")
        texts.append(" " * indent + line.text)
    return texts


def _measure_indents(lines: list[TextBox], text_height: float) -> list[int]:
    """Return each line's indentation in characters. Centred and right-aligned text has none."""
    tolerance = ALIGNMENT_TOLERANCE * text_height
    lefts, rights = np.array([(line.left, line.right) for line in lines]).T
    levels = _cluster_positions(lefts, tolerance)
    other_alignments = (_cluster_positions(x, tolerance) for x in (rights, (lefts + rights) / 2))
    if any(2 * len(set(other)) <= len(set(levels)) for other in other_alignments):
        return [0] * len(lines)
    # A single line that starts just left of the margin has overshot, and does not set it, unless
    # it opens the block with a bullet before it or a colon or bracket after it.
    outermost, *others = np.argsort(levels, kind="stable")
    is_parent = outermost == 0 and not (lines[0].text[0] + lines[0].text[-1]).isalnum()
    if others and not is_parent:
        margin = levels[others[0]]
        if margin - levels[outermost] < MAX_OVERSHOOT * text_height:
            levels[outermost] = margin
    character_width = max(median(line.width / len(line.text) for line in lines), 1.0)
    indents = {levels.min(): 0}
    for previous, level in pairwise(np.unique(levels)):
        step = round((level - previous) / character_width)
        if step < MIN_INDENT_STEP:
            step = 0
        indents[level] = indents[previous] + step if step <= MAX_INDENT_STEP else 0
    return [indents[level] for level in levels]


def _cluster_positions(positions: np.ndarray, tolerance: float) -> np.ndarray:
    """Replace positions (N,) by the median of their cluster. Gaps over `tolerance` separate."""
    order = np.argsort(positions)
    cuts = np.flatnonzero(np.diff(positions[order]) > tolerance) + 1
    clustered = np.empty(len(positions))
    for members in np.split(order, cuts):
        clustered[members] = np.median(positions[members])
    return clustered
