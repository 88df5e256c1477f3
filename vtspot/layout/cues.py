"""Subtitle cues from the tracks whose kind is ``subtitle``."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

from vtspot.structures import Track, VideoResult

from .grouping import MIN_DURATION, get_sort_key, group_concurrent_lines, merge_lines
from .lines import MIN_ROW_OVERLAP, Box, Line, merge_boxes, split_track


@dataclass
class Cue:
    """Lines that are shown together, in reading order, and their times in seconds."""

    lines: list[Line]
    start: float
    end: float

    @property
    def frame_box(self) -> Box:
        return merge_boxes([line.frame_box for line in self.lines])


def build_cues(result: VideoResult) -> list[Cue]:
    """Return one cue for each appearance of a subtitle, in order of time."""
    lines = merge_lines(_split_tracks(result, "subtitle"))
    stacks = [
        sorted(s, key=get_sort_key) for s in group_concurrent_lines(lines, Line.is_stacked_with)
    ]
    stacks.sort(key=lambda stack: get_sort_key(stack[0]))
    cues = [Cue(stack, stack[0].start, stack[0].end) for stack in stacks]
    # In a dissolve or a roll, two cues briefly share a position. A player would stack them.
    for cue, following in pairwise(cues):
        for line, other in product(cue.lines, following.lines):
            if max(line.measure_gaps(other)) < 0 and not line.is_concurrent_with(other):
                cue.end = min(cue.end, following.start)
    return cues


def find_omitted_tracks(result: VideoResult, cues: list[Cue]) -> list[Track]:
    """Return the static scene text on the subtitles' rows, which may be misclassified subtitles."""
    rows = {(o.is_vertical, o.box.top, o.box.bottom): o for cue in cues for o in cue.lines}.values()
    omitted = (
        line.tracks[0]
        for line in _split_tracks(result, "scene")
        if line.is_static and line.duration >= MIN_DURATION
        if any(line.measure_gaps(row)[1] < -MIN_ROW_OVERLAP for row in rows)
    )
    return list(dict.fromkeys(omitted))


def _split_tracks(result: VideoResult, kind: str) -> Iterator[Line]:
    for track in result.tracks:
        if track.kind == kind and track.text.strip():
            yield from split_track(track)
