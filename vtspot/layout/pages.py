"""Pages from tracks: one for each slide, scrolled document or shot.

At each frame where text appears, the visible text is registered against the current page, as in
image stitching. The page grows while it is added to or scrolled, and ends when it is replaced.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import cv2
import numpy as np
from rapidfuzz import fuzz

from vtspot.geometry.polygons import get_bounds, get_text_angle, transform_points
from vtspot.structures import Span, Track

from .grouping import normalize_text
from .reading_order import ALIGNMENT_TOLERANCE, TextBox, arrange_text

#: Seconds for which a transition may show the previous page's text together with the next one's.
TRANSITION_DURATION = 0.5
#: A page ends when this fraction of its visible characters is gone and new text appears.
MIN_REPLACED_FRACTION = 0.5
#: Under this score a text may be misrecognized, and matches from `MIN_SIMILARITY` percent.
CONFIDENT_SCORE, MIN_SIMILARITY = 0.9, 70
#: Inexact matches are searched among this many lines, which keeps a long page's cost linear.
RECENT_LINE_COUNT = 200


@dataclass
class Page:
    """The text of one slide, scrolled document or shot.

    Attributes:
        start: When its first text appears, in seconds.
        title: Its first line, if that is set larger than the rest.
        blocks: The indented lines of each column, in reading order.
    """

    start: float
    title: str | None
    blocks: list[list[str]]


@dataclass(eq=False)
class _Appearance:
    """Consecutive frames of one track."""

    track: Track
    spans: list[Span]

    def get_polygon(self, frame_index: int) -> np.ndarray:
        return (self.track.at(frame_index) or self.spans[-1]).polygon


@dataclass(eq=False)
class _Line:
    """Text on a page. `box` is in page coordinates: frame coordinates plus the scroll offset."""

    box: TextBox
    track: Track


def find_pages(tracks: Iterable[Track]) -> list[Page]:
    pages = []
    page: _PageStitcher | None = None
    for frame_index, new, visible in _iter_snapshots(tracks):
        if page is None or not page.add_snapshot(frame_index, new, visible):
            if page is not None:
                pages.append(page.build_page())
            page = _PageStitcher(frame_index, new, visible)
    return pages if page is None else [*pages, page.build_page()]


def _split_appearances(track: Track) -> Iterator[_Appearance]:
    spans: list[Span] = []
    for span in track.spans:
        if spans and span.first > spans[-1].last + 1:
            yield _Appearance(track, spans)
            spans = []
        spans.append(span)
    yield _Appearance(track, spans)


def _iter_snapshots(
    tracks: Iterable[Track],
) -> Iterator[tuple[int, list[_Appearance], list[_Appearance]]]:
    """Yield each frame index where text appears, that text, and all text that stays beside it."""
    with_text = (track for track in tracks if track.text.strip())
    appearances = [part for track in with_text for part in _split_appearances(track)]
    appearances.sort(key=lambda part: part.spans[0].first)
    active: list[_Appearance] = []
    for frame_index, group in groupby(appearances, lambda part: part.spans[0].first):
        new = list(group)
        active = [part for part in active if part.spans[-1].last >= frame_index]
        start, end = new[0].spans[0].start, max(part.spans[-1].end for part in new)
        transition_end = start + min(TRANSITION_DURATION, (end - start) / 2)
        staying = [part for part in active if part.spans[-1].end >= transition_end]
        yield frame_index, new, staying + new
        active += new


@dataclass
class _Registration:
    """How a snapshot lies on a page.

    Attributes:
        offset: The page's y at the top of the frame.
        matches: The page's line for each appearance that has one.
    """

    offset: float = 0.0
    matches: dict[_Appearance, _Line] = field(default_factory=dict)


class _PageStitcher:
    """Collects the lines of one page, starting with the snapshot of frame `frame_index`."""

    def __init__(
        self, frame_index: int, new: list[_Appearance], visible: list[_Appearance]
    ) -> None:
        self.start = new[0].spans[0].start
        # Undoing the main text direction handles tilted recordings and vertical scripts alike.
        angles = [get_text_angle(part.get_polygon(frame_index)) for part in visible]
        angle = np.quantile(angles, 0.5, weights=_count_characters(visible), method="inverted_cdf")
        self.rotation = cv2.getRotationMatrix2D((0, 0), np.degrees(angle), 1)
        self.lines: list[_Line] = []
        self.lines_by_text: dict[str, list[_Line]] = defaultdict(list)
        #: The line of each appearance so far, and its box when it was first in a snapshot.
        self.known: dict[_Appearance, tuple[_Line, TextBox]] = {}
        self.previous = _Registration()
        self._store(_Registration(), self._get_boxes(frame_index, visible))

    def add_snapshot(
        self, frame_index: int, new: list[_Appearance], visible: list[_Appearance]
    ) -> bool:
        """Add a snapshot's text and return True, unless the snapshot shows another page."""
        boxes = self._get_boxes(frame_index, visible)
        scroll_offset = self._estimate_scroll_offset(boxes)
        current = _Registration(self.previous.offset if scroll_offset is None else scroll_offset)
        for part, box in boxes.items():
            if line := self._find_line(part, _shift_box(box, current.offset)):
                current.matches[part] = line
        added = [_shift_box(boxes[p], current.offset) for p in new if p not in current.matches]
        if added and scroll_offset is None and self._is_replaced(current, added):
            return False
        self._store(current, boxes)
        return True

    def build_page(self) -> Page:
        return Page(self.start, *arrange_text([line.box for line in self.lines]))

    def _get_boxes(
        self, frame_index: int, appearances: list[_Appearance]
    ) -> dict[_Appearance, TextBox]:
        return {
            part: TextBox(
                " ".join(part.track.text.split()),
                *get_bounds(
                    transform_points(part.get_polygon(frame_index), self.rotation)
                ).tolist(),
            )
            for part in appearances
        }

    def _estimate_scroll_offset(self, boxes: dict[_Appearance, TextBox]) -> float | None:
        """Return the new offset that most characters agree on, or None if nothing has scrolled."""
        votes = []  # The offset that would put a box on a line, the box's y, and its weight.
        visible_lines = {self.known[part][0] for part in boxes if part in self.known}
        tolerance = ALIGNMENT_TOLERANCE * np.median([box.height for box in boxes.values()])
        for part, box in boxes.items():
            if part in self.known:
                line, first_box = self.known[part]
                is_static = abs(box.center_y - first_box.center_y) < tolerance
                candidates = [] if is_static else [line]  # Headers and side panels do not vote.
            else:
                same_text = self.lines_by_text.get(normalize_text(box.text), [])
                candidates = [line for line in same_text if line not in visible_lines]
            for line in candidates:
                if abs(line.box.left - box.left) < 2 * box.height:
                    votes.append((line.box.center_y - box.center_y, box.center_y, len(box.text)))
        if not votes:
            return None
        offsets, positions, weights = np.array(votes).T
        agreement = np.abs(offsets[:, None] - offsets) < tolerance  # (V, V)
        inliers = agreement[(agreement @ weights).argmax()]
        offset = float(np.median(offsets[inliers]))
        has_several_rows = np.ptp(positions[inliers]) > 2 * tolerance
        has_moved = abs(offset - self.previous.offset) > tolerance
        is_tracked = any(part in self.known for part in boxes)
        return offset if has_several_rows and (has_moved or is_tracked) else None

    def _find_line(self, part: _Appearance, box: TextBox) -> _Line | None:
        if part in self.known:
            return self.known[part][0]
        same_text = self.lines_by_text.get(normalize_text(box.text), [])
        candidates = same_text + self.lines[-RECENT_LINE_COUNT:]
        nearby = (line for line in candidates if line.box.overlaps(box))
        return next((line for line in nearby if _is_same_text(line, _Line(box, part.track))), None)

    def _is_replaced(self, current: _Registration, added: list[TextBox]) -> bool:
        """Whether most of the previous snapshot is gone, or several of its rows are overwritten."""
        previous_lines = set(self.previous.matches.values())
        removed = previous_lines - set(current.matches.values())
        removed_count = sum(len(line.box.text) for line in removed)
        previous_count = sum(len(line.box.text) for line in previous_lines)
        overwritten = [
            line.box
            for line in removed
            if line.track.kind != "subtitle" and any(line.box.overlaps(box) for box in added)
        ]
        has_several_rows = any(not box.is_in_row_of(overwritten[0]) for box in overwritten)
        return has_several_rows or removed_count >= MIN_REPLACED_FRACTION * previous_count

    def _store(self, current: _Registration, boxes: dict[_Appearance, TextBox]) -> None:
        middle = np.median([box.center_y for box in boxes.values()])
        for part, box in boxes.items():
            page_box = _shift_box(box, current.offset)
            # A line that this snapshot has just added can match too.
            line = current.matches.get(part) or self._find_line(part, page_box)
            if line is None:
                line = _Line(page_box, part.track)
                self.lines.append(line)
            elif part in self.known:
                # A fixed footer moves down the page as it scrolls, and so follows the body.
                if box.center_y >= middle:
                    line.box = _shift_box(line.box, max(page_box.center_y - line.box.center_y, 0))
            elif _score_text(part.track) > _score_text(line.track):
                line.box, line.track = page_box, part.track
            current.matches[part] = line
            if part not in self.known:
                self.known[part] = line, box
                self.lines_by_text[normalize_text(box.text)].append(line)
        self.previous = current


def _count_characters(appearances: Sequence[_Appearance]) -> list[int]:
    return [len(part.track.text) for part in appearances]


def _shift_box(box: TextBox, offset: float) -> TextBox:
    return replace(box, top=box.top + offset, bottom=box.bottom + offset)


def _score_text(track: Track) -> float:
    """Return the expected number of correct characters."""
    return len(normalize_text(track.text)) * track.score


def _is_same_text(first: _Line, second: _Line) -> bool:
    """Whether two overlapping lines are one text, or one is a part of the other at its position."""
    shorter, longer = sorted((first, second), key=lambda line: len(normalize_text(line.box.text)))
    is_nested = longer.track.start <= shorter.track.start and shorter.track.end <= longer.track.end
    # A confident text that comes later may lie over the other, as a subtitle does.
    is_overlay = shorter.track.start > longer.track.start and shorter.track.score >= CONFIDENT_SCORE
    if is_nested and not is_overlay:
        return True
    part, whole = shorter.box, longer.box
    part_text, whole_text = normalize_text(part.text), normalize_text(whole.text)
    # The characters of `whole` that lie under `part`, and about one text height on each side.
    characters_per_pixel = len(whole_text) / max(whole.width, 1.0)
    margin = whole.height + whole.width / 10
    start = max(round((part.left - whole.left - margin) * characters_per_pixel), 0)
    window = whole_text[start : round((part.right - whole.left + margin) * characters_per_pixel)]
    if min(first.track.score, second.track.score) >= CONFIDENT_SCORE:
        return part_text in window
    return fuzz.partial_ratio(part_text, window) >= MIN_SIMILARITY
