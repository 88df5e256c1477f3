"""A prior over strings, which decides between those that a recognizer finds about as likely."""

import gzip
import math
import re
import unicodedata
from functools import cached_property
from pathlib import Path

# In nats, as fitted on validation words. The bonus is capped, so a clear name or typo is kept.
_WORD_COST, _CHARACTER_COST = 1.25, 0.25
_BONUS_PER_CHARACTER, _MAX_BONUS = 1.25, 4.0
_IRREGULARITY_COST, _CONFUSION_COST = 1.0, 2.0

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
#: Case that changes within a word, a letter between digits, or a digit between letters.
_IRREGULARITY = re.compile(
    r"[a-z](?=[A-Z])|[A-Z][A-Z](?=[a-z])|\d[^\W\d](?=\d)|[^\W\d]\d(?=[^\W\d])"
)
#: Typical errors: a digit's homoglyph beside a digit, an ellipsis that is not three dots, and a
#: dialogue dash without its space.
_CONFUSION = re.compile(
    r"[IlOo](?=\d)|(?<=\d)[IlOo]|(?<!\.)(?:\.\.|\.{4,})(?!\.)|\.…|…\.|^-[A-Z¿¡]"
)


class TextPrior:
    """Maps a string to its log prior, up to a constant.

    Args:
        word_list: Gzipped UTF-8. Each line holds a negative log frequency, and then the words in
            lower case that have it. Without a list, only the orthography counts.
    """

    def __init__(self, word_list: Path | None = None) -> None:
        self.word_list = word_list

    @cached_property
    def _rarities(self) -> dict[str, float]:
        rarities: dict[str, float] = {}
        content = gzip.decompress(self.word_list.read_bytes()) if self.word_list else b""
        for line in content.decode().splitlines():
            rarity, *words = line.split()
            rarities |= dict.fromkeys(words, float(rarity))
        return rarities

    def __call__(self, text: str) -> float:
        log_prior = -_IRREGULARITY_COST * len(_IRREGULARITY.findall(text))
        log_prior -= _CONFUSION_COST * len(_CONFUSION.findall(text))
        if self.word_list:
            log_prior += sum(map(self._score_word, _WORD.findall(_strip_accents(text.lower()))))
        return log_prior

    def _score_word(self, word: str) -> float:
        # The longer a listed word is, the less likely it was hit by chance. An apostrophe is a
        # rare hit, and counts twice.
        rarity = self._rarities.get(word.removesuffix("'s"), math.inf)
        bonus = _BONUS_PER_CHARACTER * (len(word) + word.count("'") + 1) - rarity / 2
        return min(max(bonus, 0), _MAX_BONUS) - _WORD_COST - _CHARACTER_COST * len(word)


def _strip_accents(text: str) -> str:
    """Remove accents, so that one language's word list has no influence on them."""
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(character for character in decomposed if not unicodedata.combining(character))
