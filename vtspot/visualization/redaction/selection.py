"""Which tracks a redaction covers."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from vtspot.errors import UsageError
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import get_text_size, rectangle
from vtspot.io.text import normalize_text
from vtspot.structures import TRACK_KINDS, Track
from vtspot.tracking.track_filter import is_legible

from .trajectory import Trajectory, TrajectoryIndex

#: A track with a lower score was detected, but not recognized.
MIN_RECOGNIZED_SCORE = 0.7
#: Large text is easy to recognize. So an unrecognized detection is a false positive if it is higher
#: than this fraction of the frame's shorter side, and has a lower aspect ratio than a word.
LARGE_TEXT_FRACTION, MIN_WORD_ASPECT_RATIO = 0.1, 3.0
#: The similarity, in percent, from which a linked track is a misrecognition of the same text.
MIN_SIMILARITY = 75

#: Confusions of the recognizer: each match is also tried with its replacement.
_CONFUSIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=\d)[Oo]|[Oo](?=\d)", "0"),
        (r"(?<=\d)[Il]|[Il](?=\d)", "1"),
        (r"(?<=[^\W\d])0|0(?=[^\W\d])", "O"),
        (r"(?<=[^\W\d])1|1(?=[^\W\d])", "I"),
        (r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " "),
        (r"\s+", ""),
    ]
]


def is_recognized(track: Track) -> bool:
    return is_legible(track.text, track.score, MIN_RECOGNIZED_SCORE)


def is_false_positive(track: Track, frame_size: tuple[int, int]) -> bool:
    """Whether a detection is an object such as a car or a hill, and no text."""
    height, length = sorted(get_text_size(track.best_span.polygon))
    is_large = height > LARGE_TEXT_FRACTION * min(frame_size)
    has_word = length > MIN_WORD_ASPECT_RATIO * height or sum(map(str.isalnum, track.text)) > 2
    return is_large and not has_word and not is_recognized(track)


@dataclass(frozen=True)
class Selection:
    """A track is selected if it meets every criterion that is given, in any of its values.

    Attributes:
        patterns: Regular expressions, searched in a track's text with case ignored.
        kinds: Track kinds.
        regions: Left, top, right and bottom in pixels. A track must touch one in some frame.
        track_ids: Ids in the result that `vtspot spot` gives for the video.
        unrecognized: Whether to cover text that was detected but not recognized, within
            `regions`. By default it is covered unless `patterns` are given.
    """

    patterns: Sequence[str] = ()
    kinds: Sequence[str] = ()
    regions: Sequence[Sequence[int]] = ()
    track_ids: Sequence[int] = ()
    unrecognized: bool | None = None

    def __post_init__(self) -> None:
        for name in ("patterns", "kinds"):
            if isinstance(value := getattr(self, name), str):
                raise UsageError(f"{name} must be a list of strings, such as [{value!r}]")
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.PatternError as error:
                raise UsageError(f"pattern {pattern!r} is not valid: {error}") from error
        if unknown := set(self.kinds) - set(TRACK_KINDS):
            raise UsageError(f"unknown kind {min(unknown)!r}; choose from {', '.join(TRACK_KINDS)}")
        for region in self.regions:
            if len(region) != 4 or region[2] <= region[0] or region[3] <= region[1]:
                raise UsageError(f"region {region} is not left, top, right, bottom")

    def matches(self, track: Track, alternative_texts: Collection[str] = ()) -> bool:
        """Test a track by its text, or by any other text that it was recognized as."""
        return (
            (not self.track_ids or track.id in self.track_ids)
            and (not self.kinds or track.kind in self.kinds)
            and self._matches_text([track.text, *alternative_texts])
            and self._touches_region(track)
        )

    def covers_unrecognized(self, track: Track) -> bool:
        is_enabled = not self.patterns if self.unrecognized is None else self.unrecognized
        return is_enabled and not is_recognized(track) and self._touches_region(track)

    def _matches_text(self, texts: list[str]) -> bool:
        variants = (variant for text in texts for variant in _iter_variants(text))
        return not self.patterns or any(
            re.search(pattern, variant, re.IGNORECASE)
            for variant in variants
            for pattern in self.patterns
        )

    def _touches_region(self, track: Track) -> bool:
        if not self.regions:
            return True
        polygons = [span.polygon for span in track.spans]
        regions = [rectangle(*region) for region in self.regions]
        return bool(Overlap(polygons, regions, convex=True).intersection.any())


def find_fragments(selected: Sequence[Track], candidates: Sequence[Track]) -> list[Track]:
    """Return the candidates that continue a selected track: unrecognized, or with a similar text.

    A tracker can split one text into several tracks, of which only one matches a pattern.
    """
    index = TrajectoryIndex(candidates)
    fragments: dict[Track, None] = {}
    for seed in selected:
        pending = [Trajectory(seed)]
        while pending:
            for other in index.find_linked(pending.pop()):
                if other.track not in fragments and _may_show_text(other.track, seed.text):
                    fragments[other.track] = None
                    pending.append(other)
    return list(fragments)


def _may_show_text(track: Track, text: str) -> bool:
    similarity = fuzz.partial_ratio(normalize_text(track.text), normalize_text(text))
    return not is_recognized(track) or similarity >= MIN_SIMILARITY


def _iter_variants(text: str) -> Iterator[str]:
    """Yield a text, and what it would be without one error or one kind of error."""
    yield text
    yield (text := unicodedata.normalize("NFKC", text))
    for confusion, replacement in _CONFUSIONS:
        yield confusion.sub(replacement, text)
        for match in confusion.finditer(text):
            yield text[: match.start()] + replacement + text[match.end() :]
