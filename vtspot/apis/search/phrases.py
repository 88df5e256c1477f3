"""Matching a phrase across the lines of one sign or cue, or the words of a word-level result.

Two tracks are linked if one ends with a word of the query, the other starts with the next word,
and they are adjacent in a frame. Only tracks that pass the text test have their geometry decoded.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz, process

from vtspot.geometry.polygons import get_sides, get_text_angle, get_thickness
from vtspot.io.formats.result_texts import ResultTexts
from vtspot.structures import Track

from .matchers import Match, Matcher, normalize_all

#: The least RapidFuzz ratio between a word and the end of a line. The phrase is checked in full.
MIN_BOUNDARY_RATIO = 60
#: The largest gap between two lines, or two words, in heights of the larger one.
MAX_GAP = 1.2
#: The largest ratio between the heights of two lines of one sign.
MAX_HEIGHT_RATIO = 3

#: Indices of tracks, in reading order.
type Chain = tuple[int, ...]


def match_chains(matcher: Matcher, texts: ResultTexts) -> dict[Chain, Match]:
    """Return the matches in single tracks and in phrases, with one match for each occurrence."""
    lines = [track.text for track in texts.tracks]
    matches: dict[Chain, Match] = {(index,): match for index, match in matcher.match_all(lines)}
    if len(matcher.words) < 2:
        return matches
    phrases = {}
    for chain in _iter_chains(matcher.words, normalize_all(lines), texts):
        if match := matcher.match(" ".join(lines[index] for index in chain)):
            phrases[chain] = match
    # A longer chain replaces its parts only if it matches more closely than each of them.
    for chain in sorted(phrases, key=len):
        parts = [part for part in _iter_subchains(chain) if part in matches]
        if all(phrases[chain].rank < matches[part].rank for part in parts):
            matches[chain] = phrases[chain]
    replaced = {part for chain in matches for part in _iter_subchains(chain)}
    return {chain: match for chain, match in matches.items() if chain not in replaced}


def is_continuation(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether polygon `second` (K, 2) is on the line below `first`, or beside it.

    Directions are those of `first`, so the next line of vertical text is the column on its left.
    """
    heights = sorted(max(get_thickness(polygon), 1.0) for polygon in (first, second))
    angle = get_text_angle(first)
    if heights[1] > MAX_HEIGHT_RATIO * heights[0] or np.cos(get_text_angle(second) - angle) < 0.8:
        return False
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    first, second = first @ rotation, second @ rotation
    gap_along = max(first[:, 0].min(), second[:, 0].min()) - min(
        first[:, 0].max(), second[:, 0].max()
    )
    first_bottom = get_sides(first)[1][:, 1].mean()
    second_top, second_bottom = (side[:, 1].mean() for side in get_sides(second))
    max_gap = MAX_GAP * heights[1]
    is_above = second_bottom < first[:, 1].mean()
    return bool(not is_above and second_top - first_bottom < max_gap and gap_along < max_gap)


def _iter_subchains(chain: Chain) -> Iterator[Chain]:
    for length in range(1, len(chain)):
        yield from (chain[start : start + length] for start in range(len(chain) - length + 1))


def _iter_chains(words: Sequence[str], lines: list[str], texts: ResultTexts) -> Iterator[Chain]:
    """Yield each chain of concurrent tracks whose links follow the order of `words`."""
    load_track = cache(texts.load_track)
    chains_by_last: dict[int, set[Chain]] = defaultdict(set)
    for word, next_word in pairwise(words):
        firsts = _find_similar(word, [line[-len(word) :] for line in lines])
        seconds = _find_similar(next_word, [line[: len(next_word)] for line in lines])
        extended = set()
        for first, second in _iter_concurrent_pairs(firsts, seconds, texts):
            if _are_adjacent(load_track(first), load_track(second)):
                heads = [(first,), *chains_by_last[first]]
                extended |= {(*head, second) for head in heads if second not in head}
        for chain in extended:
            tracks = [texts.tracks[index] for index in chain]
            if max(track.start for track in tracks) < min(track.end for track in tracks):
                chains_by_last[chain[-1]].add(chain)
                yield chain


def _find_similar(word: str, strings: list[str]) -> list[int]:
    scored = process.extract_iter(word, strings, scorer=fuzz.ratio, score_cutoff=MIN_BOUNDARY_RATIO)
    return [index for _, _, index in scored]


def _iter_concurrent_pairs(
    firsts: list[int], seconds: list[int], texts: ResultTexts
) -> Iterator[tuple[int, int]]:
    starts = np.array([texts.tracks[index].start for index in seconds])
    ends = np.array([texts.tracks[index].end for index in seconds])
    for first in firsts if seconds else ():
        track = texts.tracks[first]
        for position in np.flatnonzero((starts < track.end) & (ends > track.start)):
            if seconds[position] != first:
                yield first, seconds[position]


def _are_adjacent(first: Track, second: Track) -> bool:
    frame = find_common_frame([first, second])
    if frame is None:
        return False
    return is_continuation(*(span.polygon for t in (first, second) if (span := t.at(frame))))


def find_common_frame(tracks: Sequence[Track]) -> int | None:
    """Return the index of a frame that shows all `tracks`, as near a best frame as possible."""
    best_frames = [track.best_frame for track in tracks if track.best_frame is not None]
    first = max(track.spans[0].first for track in tracks)
    last = min(track.spans[-1].last for track in tracks)
    middle = (first + last) // 2
    span_starts = (span.first for track in tracks for span in track.spans)
    candidates = [*best_frames, middle, *sorted(span_starts, key=lambda i: abs(i - middle))]
    return next((i for i in candidates if all(track.at(i) for track in tracks)), None)
