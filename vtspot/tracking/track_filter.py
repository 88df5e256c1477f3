"""Which finished tracks are reported, and what the user is told about the rest."""

from collections.abc import Iterable

from vtspot.geometry.polygons import get_text_size
from vtspot.ocr.spotter import UNREADABLE
from vtspot.structures import Track

#: Wheels and windows are recognized as a character or two. By their count, a score is raised to
#: these powers.
_SHORT_TEXT_EXPONENTS = {1: 8, 2: 2}


def is_legible(text: str, score: float, min_score: float) -> bool:
    """Whether a text's score reaches `min_score`. Every text does if that is 0."""
    count = sum(c.isalnum() or c in (UNREADABLE, "♪") for c in text)
    if not count:
        return not min_score
    return score ** _SHORT_TEXT_EXPONENTS.get(count, 1) >= min_score


class TrackFilter:
    """Drops the tracks that are not legible, and counts why.

    Args:
        min_score: See :func:`is_legible`.
    """

    def __init__(self, min_score: float) -> None:
        self.min_score = min_score
        self.reset()

    def reset(self) -> None:
        self.reported_count = self.illegible_count = self.unknown_script_count = 0

    def filter_tracks(self, tracks: Iterable[Track]) -> list[Track]:
        kept = []
        for track in tracks:
            known_count = sum(map(str.isalnum, track.text))
            if self.min_score and 2 * track.text.count(UNREADABLE) > known_count:
                # One square symbol is more often a logo than text.
                length, height = get_text_size(track.best_span.polygon)
                if length > 2 * height and track.score >= self.min_score:
                    self.unknown_script_count += 1
            elif is_legible(track.text, track.score, self.min_score):
                kept.append(track)
            else:
                self.illegible_count += 1
        self.reported_count += len(kept)
        return kept

    def get_notes(self) -> list[str]:
        if self.unknown_script_count:
            return [
                "some text is in a script that this model cannot read, and was left out; "
                "try --model ppocr"
            ]
        if self.reported_count:
            return []
        if self.illegible_count:
            return ["something like text was detected, but none of it was legible"]
        return ["no text was detected"]
