"""Sampling the words, numbers and codes to render."""

import re
import string
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import Path

from vtspot.errors import InputError

from .chance import Chance

ACCENTED = "ÀÁÂÃÄÅÆÇÈÉÊËÍÎÏÑÓÔÕÖØŒÚÜàáâãäåæçèéêëìíîïñòóôõöøœùúûüß"
# The order of both alphabets is that of the classes in stored checkpoints.
BASIC_ALPHABET = string.digits + string.ascii_letters + string.punctuation + ACCENTED + "¡¿£€°©"
ALPHABET = BASIC_ALPHABET + "ÌÒÙÛ—♪«»•×®¥§→"
MAX_TOKEN_LENGTH = 24

_WORD = re.compile(f"[A-Za-z{ACCENTED}]+(?:['-][A-Za-z{ACCENTED}]+)?")
# 9 is a digit, A a capital, X either, w a word and * any character.
_PATTERNS = (
    "9 9 99 99 99 999 999 9999 9999 1999 2099 99999 9.99 $9.99 $99 €99 £9.99 99% 9,999 9:99 99:99 "
    "99:99:99 99/99/9999 2099-99-99 999-9999 (999) 9.9 #99 9A 99A A9 A99 A-99 AA99 AA99 AAA AAA AA "
    "AAA999 9AAA999 AA-999 XXXX XXXXX XXXXXXX 99th 9am 9pm 99km 99° +99 A A A.A. A&A & - "
    "www.w.com w.com w@w.org @w #w w/w w_w w-w * ** **** ******"
)
_PLATES = ("AA99 AAA", "AAA 9999", "999 AAA", "AA 999 AA", "A AA 9999", "9999 AAA", "AA99 A999")
_SUFFIXES = (*",,,,....!!??:;", "...", "'s", "'s", "*")
_BRACKETS = list(zip('((""\'[¿¡<{', '))""\']?!>}'))


def _get_character_range(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


def _get_common_characters(codec: str, rows: range) -> str:
    """Return the rows of a national character set that hold its most frequent characters."""
    return bytes(b for row in rows for cell in range(0xA1, 0xFF) for b in (row, cell)).decode(codec)


_HAN = _get_common_characters("gb2312", range(0xB0, 0xD7))
# Non-Latin scripts, repeated by sampling weight. A font is selected by the first character.
SCRIPTS = (
    *[_HAN] * 4,
    _get_character_range("ぁ", "ん") + _get_character_range("ァ", "ン"),
    _get_common_characters("euc_kr", range(0xB0, 0xC8)),
    *["ж" + _get_character_range("а", "я") + "аеиостнлрв"] * 2,
    "ξ" + _get_character_range("α", "ω"),
    _get_character_range("ب", "غ") + _get_character_range("ف", "ي") + "اااللم",
    _get_character_range("א", "ת"),
    _get_character_range("ก", "ฮ") + "าาเแ",
    _get_character_range("क", "ह") + "ाािीे",
)
_UNLIKE_LATIN = re.compile("[бджзилфцчшщыэюяδθλξπσφψω\u0590-\uffff]")


def is_in_split(name: str, split: str | None) -> bool:
    """Return whether `split` holds the word or photograph `name`. One in eight is in ``test``."""
    key = re.sub(r"\W", "", name).casefold().encode(errors="replace")
    return split in (None, "test" if zlib.crc32(key) % 8 == 1 else "train")


class Vocabulary:
    """Samples words, numbers and codes.

    Args:
        files: Word lists or running text, in UTF-8. Each file is sampled equally often, and
            a word within it as often as it occurs. Without any, pseudo-words are used.
        split: ``train`` or ``test``. They have no word in common, whatever its case.
        plain: Only unaccented letters and digits.
    """

    def __init__(self, files: Iterable[Path] = (), split: str | None = None, plain: bool = False):
        self.split = split
        self.plain = plain
        self.lists = [_read_words(file) for file in files]

    def sample_token(self, rng: Chance) -> str:
        """Return a token: a word, number or code with its punctuation."""
        while True:
            if rng.bernoulli(0.14):
                token = self._fill_pattern(rng, rng.choice(_PATTERNS.split()))
            else:
                token = self._sample_punctuated_word(rng)
            if self.plain and not (token.isascii() and token.isalnum() and 2 < len(token) < 13):
                continue
            if is_in_split(token, self.split) and len(token) <= MAX_TOKEN_LENGTH:
                return token

    def sample_line(self, rng: Chance, count: int, uppercase_probability: float = 0.5) -> list[str]:
        """Return `count` tokens in one letter case."""
        if count in (2, 3) and self.split is None and not self.plain and rng.bernoulli(0.06):
            plates = [plate.split() for plate in _PLATES if len(plate.split()) == count]
            return [self._fill_pattern(rng, pattern) for pattern in rng.choice(plates)]
        tokens = [self.sample_token(rng) for _ in range(count)]
        if rng.bernoulli(uppercase_probability):
            return [to_uppercase(token) for token in tokens]
        title_count = rng.choice((0, 1, count))
        return [to_uppercase(t[0]) + t[1:] for t in tokens[:title_count]] + tokens[title_count:]

    def _sample_word(self, rng: Chance) -> str:
        if self.lists and rng.bernoulli(0.96):
            words = rng.choice(self.lists)
            word = rng.choice(words)
            # Long words are more frequent in dictionaries than on signs.
            return word if len(word) < 9 else min(word, rng.choice(words), key=len)
        letter_classes = ("bcdfghjklmnpqrstvwxyzlnrst", "aeiouaeo")
        first = rng.randrange(2)
        return "".join(
            rng.choice(letter_classes[(first + i) % 2]) for i in range(rng.randint(2, 8))
        )

    def _sample_punctuated_word(self, rng: Chance) -> str:
        word = self._sample_word(rng)
        if rng.bernoulli(0.1):
            return word + rng.choice(_SUFFIXES)
        if rng.bernoulli(0.025):
            opening, closing = rng.choice(_BRACKETS)
            return rng.choice((opening + word, word + closing, opening + word + closing))
        return word

    def _fill_pattern(self, rng: Chance, pattern: str) -> str:
        character_classes = {
            "9": string.digits,
            "A": string.ascii_uppercase,
            "X": string.ascii_uppercase + string.digits,
            "*": ALPHABET,
        }

        def fill_placeholder(match: re.Match) -> str:
            if match[0] == "w":
                return self._sample_word(rng)
            return rng.choice(character_classes[match[0]])

        return re.sub("[9AX*]|(?<!w)w(?!w)", fill_placeholder, pattern)


class Codes(Vocabulary):
    """Numbers and parts of number plates. Words alone bias a recognizer towards I over 1."""

    def sample_token(self, rng: Chance) -> str:
        parts = [part for plate in _PLATES for part in plate.split() if "9" in part]
        pattern = rng.choice([*parts, "A99", "AAA999", "99A", "99"])
        # 1 is the most frequent digit in real numbers.
        pattern = "".join("1" if c == "9" and rng.bernoulli(0.2) else c for c in pattern)
        return self._fill_pattern(rng, pattern)


def to_uppercase(text: str) -> str:
    return "".join(char.upper() if char.upper() in ALPHABET else char for char in text)


def sample_foreign_line(rng: Chance, script: str, count: int) -> list[str]:
    """Return `count` pseudo-words in one of `SCRIPTS`, none made only of Latin homoglyphs."""
    words: list[str] = []
    while len(words) < count:
        word = "".join(rng.choices(script, k=rng.randint(2, 8)))
        if _UNLIKE_LATIN.search(word):
            words.append(word)
    convert_case = rng.choice((str.upper, str.title, str.lower))
    return [convert_case(word) for word in words]


def read_tokens(file: Path) -> list[str]:
    """Return the whitespace-separated tokens of a UTF-8 file."""
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "is not UTF-8 text"
        raise InputError(file, cause) from error
    return unicodedata.normalize("NFC", text).replace("’", "'").split()


def _read_words(file: Path) -> list[str]:
    tokens = (token.strip(string.punctuation + "“”‘„«»…¿¡") for token in read_tokens(file))
    words = [token for token in tokens if _WORD.fullmatch(token)]
    if not words:
        raise InputError(file, "has no word in Latin letters")
    return words
