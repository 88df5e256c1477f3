"""Merging words into rows and repeated recognitions into one line."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import LCSseq

from .lines import MAX_LINE_GAP, MIN_ROW_OVERLAP, TIME_TOLERANCE, Line, is_wide, merge_boxes

type Relation = Callable[[Line, Line], bool]

#: The largest gap between synchronous words of one row. Other words may be half as far apart.
MAX_WORD_GAP = 2.0
#: The largest ratio between the box heights of one font size. Short text gets a looser box.
MAX_HEIGHT_RATIO = 2.0
#: Text that stays longer is no subtitle, and no part of one.
MAX_DURATION = 15.0
#: Text that is shown more briefly, or has a lower score, may be its neighbour, misrecognized.
MIN_DURATION, MIN_SCORE = 0.19, 0.8
#: A misrecognition shares at least this fraction of its characters with the correct text.
MIN_SIMILARITY = 0.7
#: Consecutive frames touch in time up to this rounding error.
EPSILON = 1e-3


def merge_lines(lines: Iterable[Line]) -> list[Line]:
    """Merge the words of each row, and then the rows that show one text without interruption."""
    rows = map(_merge_words, group_concurrent_lines(lines, _is_same_row))
    merged: list[Line] = []
    active: list[int] = []
    for row in sorted(rows, key=get_sort_key):
        active = [index for index in active if merged[index].end + EPSILON >= row.start]
        for index in active:
            if best := _select_better_line(merged[index], row):
                earlier = merged[index]
                start, end = earlier.start, max(earlier.end, row.end)
                merged[index] = replace(
                    best, tracks=earlier.tracks + row.tracks, start=start, end=end
                )
                break
        else:
            active.append(len(merged))
            merged.append(row)
    return merged


def group_concurrent_lines(lines: Iterable[Line], is_linked: Relation) -> Iterator[list[Line]]:
    """Yield the connected components, anew whenever one of a component's lines starts or ends.

    A line that outlasts its neighbours is in several groups, each time with the group's times.
    """
    for component in find_components(lines, is_linked):
        for visible in _split_at_changes(component):
            yield from find_components(visible, is_linked)


def find_components(lines: Iterable[Line], is_linked: Relation) -> list[list[Line]]:
    """Return the connected components under a relation between concurrent, nearby lines."""
    import shapely

    lines = sorted(lines, key=get_sort_key)
    if len(lines) < 2:
        return [lines] if lines else []
    # An index over time and height, so that a page of words is not compared pair by pair.
    extents = [(o.start, o.box.top, o.end, o.box.bottom + MAX_LINE_GAP * o.height) for o in lines]
    rectangles = shapely.box(*np.transpose(extents))
    components = [[index] for index in range(len(lines))]
    for i, j in shapely.STRtree(rectangles).query(rectangles).T.tolist():
        if i < j and components[i] is not components[j] and is_linked(lines[i], lines[j]):
            smaller, larger = sorted((components[i], components[j]), key=len)
            larger += smaller
            for index in smaller:
                components[index] = larger
    distinct = {id(component): component for component in components}.values()
    return [[lines[index] for index in sorted(component)] for component in distinct]


def get_sort_key(line: Line) -> tuple[float, float, float]:
    return line.start, line.box.top, line.box.left


def normalize_text(text: str) -> str:
    """Drop what recognitions of one line differ in: case, spaces, and stops at the ends."""
    return "".join(unicodedata.normalize("NFKC", text).lower().split()).strip(".,。、")


def _split_at_changes(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield the lines that are visible between changes. Events within `TIME_TOLERANCE` are one."""
    events = [(line.end, False, line) for line in lines] + [(o.start, True, o) for o in lines]
    changes: list[dict[Line, bool]] = []  # Whether each line of a change appears or disappears.
    change_time = -np.inf
    for time, appears, line in sorted(events, key=lambda event: event[:2]):
        if time > change_time + TIME_TOLERANCE or line in changes[-1]:
            changes.append({})
            change_time = time
        changes[-1][line] = appears

    def get_boundary(change: dict[Line, bool]) -> tuple[float, float]:
        """Return the end of the interval before the change, and the start of the one after it."""
        starts = [line.start for line, appears in change.items() if appears]
        end = max((line.end for line, appears in change.items() if not appears), default=np.inf)
        return min([end, *starts]), min(starts, default=end)

    visible: dict[Line, bool] = {}
    for change, following in pairwise(changes):
        visible = {line: True for line, appears in (visible | change).items() if appears}
        start, end = get_boundary(change)[1], get_boundary(following)[0]
        if end > start:
            yield [replace(line, start=start, end=end) for line in visible]


def _is_same_row(first: Line, second: Line) -> bool:
    along, across = first.measure_gaps(second)
    smaller, larger = sorted((first.height, second.height))
    # Boxes that overlap by a whole character are two recognitions of the same text.
    if across > -MIN_ROW_OVERLAP or along <= -1 or larger >= MAX_HEIGHT_RATIO * smaller:
        return False
    if first.is_synchronous_with(second):
        return along < MAX_WORD_GAP
    # A word may stay while its neighbours change. A logo beside them stays longer.
    is_brief = max(first.duration, second.duration) <= MAX_DURATION
    return is_brief and along < MAX_WORD_GAP / 2 and first.is_concurrent_with(second)


def _merge_words(words: list[Line]) -> Line:
    directions = [unicodedata.bidirectional(c) for word in words for c in word.text]
    is_rtl = directions.count("R") + directions.count("AL") > directions.count("L")
    words = sorted(words, key=lambda word: word.box.left, reverse=is_rtl)
    text = words[0].text
    for previous, word in pairwise(words):
        is_touching = previous.measure_gaps(word)[0] <= 0
        if not (is_touching and is_wide(text[-1]) and is_wide(word.text[0])):
            text += " "
        text += word.text
    longest = max(words, key=lambda word: len(word.text))
    tracks = [track for word in words for track in word.tracks]
    return replace(longest, tracks=tracks, text=text, box=merge_boxes([w.box for w in words]))


def _select_better_line(earlier: Line, later: Line) -> Line | None:
    """Return the line with the better text if both show one text in one position, else None."""
    along, across = earlier.measure_gaps(later)
    if along >= 0 or across > -MIN_ROW_OVERLAP:
        return None
    worse, better = sorted((later, earlier), key=lambda o: (o.is_edited, o.duration * o.score))
    if worse.is_edited:  # Then both are.
        return better if earlier.text == later.text else None
    if _is_typed_prefix(earlier, later):
        return later
    texts = normalize_text(earlier.text), normalize_text(later.text)
    if texts[0] == texts[1]:
        return better
    shorter, longer = sorted(map(len, texts))
    common_length = LCSseq.similarity(*texts)
    if worse.duration < MIN_DURATION or earlier.is_concurrent_with(later):
        return better if common_length >= MIN_SIMILARITY * shorter else None
    if min(earlier.score, later.score) < MIN_SCORE and common_length >= MIN_SIMILARITY * longer:
        return better
    return None


def _is_typed_prefix(prefix: Line, line: Line) -> bool:
    """Whether `line` continues `prefix`: one edge stays while characters are added at the other."""
    left_shift, _, right_shift, _ = (abs(a - b) for a, b in zip(prefix.box, line.box))
    smaller, larger = sorted((left_shift, right_shift))
    start, text = normalize_text(prefix.text), normalize_text(line.text)
    if smaller >= larger / 2 or len(start) >= len(text) or not text.startswith(start):
        return False
    # Typing pauses between words, not within one: "Room 1" does not become "Room 12".
    last_word = prefix.text.split()[-1]
    is_whole_word = normalize_text(last_word) in map(normalize_text, line.text.split())
    return is_whole_word or is_wide(last_word[-1]) or prefix.duration <= TIME_TOLERANCE
