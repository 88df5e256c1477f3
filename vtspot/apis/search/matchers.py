"""The fuzzy, exact and regular-expression matchers, and the order of their matches."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from vtspot.errors import UsageError
from vtspot.io.text import normalize_text

#: One character in so many may be wrong, missing or extra. A CJK character counts double.
CHARACTERS_PER_ERROR = 6
#: A character of a script without spaces between words: Thai, Lao, Myanmar, Khmer and CJK.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0003ffff]"
_UNSPACED_CHARACTER = re.compile(_UNSPACED)
_SPACE_IN_UNSPACED_SCRIPT = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class MatchType(IntEnum):
    """How closely a text matches, the closest first. Case never counts."""

    #: The query is the whole text.
    TEXT = 0
    #: The query is in the text as whole words.
    WORD = 1
    #: The query is in the text.
    SUBSTRING = 2
    #: It is, but for accents, punctuation and homoglyphs.
    NORMALIZED = 3
    #: It is, but for a few characters.
    FUZZY = 4


class Match(NamedTuple):
    """A match in one text.

    Attributes:
        similarity: Below 1 only for a fuzzy match.
        position: The middle of the match, as a fraction of the text's length.
    """

    type: MatchType
    similarity: float
    position: float

    @property
    def rank(self) -> tuple[int, float]:
        """The sort key; lower is closer."""
        return self.type, -self.similarity


class Matcher(ABC):
    """Finds one query in texts."""

    #: The normalized parts of the query between which a line can break.
    words: Sequence[str] = ()

    @abstractmethod
    def match(self, text: str) -> Match | None:
        """Return the closest match in `text`."""

    def match_all(self, texts: Sequence[str]) -> Iterator[tuple[int, Match]]:
        """Yield the index and the match of each text that has one."""
        for index in self.select_candidates(texts):
            if match := self.match(texts[index]):
                yield index, match

    def select_candidates(self, texts: Sequence[str]) -> Sequence[int]:
        """Return the indices of a superset of the texts that match."""
        return range(len(texts))


class RegexMatcher(Matcher):
    """Matches a Python regular expression, ignoring case."""

    def __init__(self, pattern: str) -> None:
        try:
            self.pattern = re.compile(pattern, re.IGNORECASE)
        except (re.PatternError, OverflowError) as error:
            raise UsageError(f"invalid regular expression {pattern!r}: {error}") from error

    def match(self, text: str) -> Match | None:
        return _match_pattern(self.pattern, text)


class ExactMatcher(Matcher):
    """Matches the query as typed, ignoring case, character width and the style of quotes."""

    def __init__(self, query: str) -> None:
        literal = _normalize_literal(query)
        if not literal:
            raise UsageError("the query is empty")
        self.pattern = re.compile(re.escape(literal))
        self.words = [word for word in normalize_all(split_words(query)) if word]

    def match(self, text: str) -> Match | None:
        return _match_pattern(self.pattern, _normalize_literal(text))


class FuzzyMatcher(ExactMatcher):
    """Also matches despite accents, punctuation, homoglyphs and recognition errors."""

    def __init__(self, query: str) -> None:
        super().__init__(query)
        [self.query] = normalize_all([query])
        if not self.query:
            raise UsageError("the query has only spaces and punctuation; use --exact to find it")
        length = len(self.query)
        weight = length + sum(character >= "\u2e80" for character in self.query)
        max_errors = weight // CHARACTERS_PER_ERROR
        self.min_ratio = 100 * (1 - max_errors / length) - 0.01
        # Of `max_errors + 1` pieces of the query, a match contains at least one unchanged.
        cuts = [length * step // (max_errors + 1) for step in range(max_errors + 2)]
        self.pieces = [self.query[start:stop] for start, stop in pairwise(cuts)]

    def select_candidates(self, texts: Sequence[str]) -> Sequence[int]:
        normalized = normalize_all(texts)
        indices: set[int] = set()
        for piece in self.pieces:
            indices.update([index for index, text in enumerate(normalized) if piece in text])
        return sorted(indices)

    def match(self, text: str) -> Match | None:
        if match := super().match(text):
            return match
        # `partial_ratio` searches the shorter string in the longer, so pad the text.
        padded = normalize_all([text])[0].center(len(self.query), "\n")
        alignment = fuzz.partial_ratio_alignment(self.query, padded, score_cutoff=self.min_ratio)
        if alignment is None:
            return None
        match_type = MatchType.NORMALIZED if alignment.score == 100 else MatchType.FUZZY
        position = (alignment.dest_start + alignment.dest_end) / 2 / len(padded)
        return Match(match_type, alignment.score / 100, position)


def normalize_all(texts: Sequence[str]) -> list[str]:
    """Return `normalize_text` of each text, in one call, which is several times as fast."""
    if not texts:
        return []
    return normalize_text("\n".join([text.replace("\n", " ") for text in texts])).split("\n")


def split_words(text: str) -> list[str]:
    """Split `text` wherever a line can break."""
    return _UNSPACED_CHARACTER.sub(r" \g<0> ", text).split()


def _normalize_literal(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT_QUOTES)
    return _SPACE_IN_UNSPACED_SCRIPT.sub("", " ".join(text.split()))


def _match_pattern(pattern: re.Pattern[str], text: str) -> Match | None:
    matches = []
    for occurrence in pattern.finditer(text):
        start, stop = occurrence.span()
        if stop - start == len(text):
            match_type = MatchType.TEXT
        elif text[start - 1 : start].isalnum() or text[stop : stop + 1].isalnum():
            match_type = MatchType.SUBSTRING
        else:
            match_type = MatchType.WORD
        matches.append(Match(match_type, 1.0, (start + stop) / 2 / max(len(text), 1)))
    return min(matches, default=None)
