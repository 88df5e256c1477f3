"""Escaping and normalizing text from a video or a file name."""

import re
import unicodedata

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IGNORED_CHARACTERS = re.compile(
    r"[ \t!\"'(),\-.:;?\[\]_`¡«·»¿\u2000-\u2027\u3001\u3002\u3008-\u3011\u060c\u061f"
    # Accents, and Hebrew and Arabic vowel points. Other scripts' marks are parts of letters.
    r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f]+"
)
_NUMBER = re.compile(r"(?:(?<![^\s(])-)?\d+(?:[.,:]\d+)*")
_HOMOGLYPHS = {"0": "o", "ø": "o", "đ": "d", "æ": "ae", "œ": "oe"} | dict.fromkeys("1iıł|", "l")


def escape_controls(text: object) -> str:
    """Escape control characters, which a terminal would interpret instead of display."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def normalize_text(text: str) -> str:
    """Remove case, accents, spaces and punctuation, in which recognition results vary.

    Homoglyphs map to one character. Line breaks stay, so that joined texts can be split again.
    """
    # Most removed characters are spaces, and `replace` is several times as fast as the pattern.
    text = unicodedata.normalize("NFKD", text.replace(" ", ""))
    text = _IGNORED_CHARACTERS.sub("", text.casefold())
    for variant, canonical in _HOMOGLYPHS.items():
        text = text.replace(variant, canonical)
    return unicodedata.normalize("NFC", text)


def has_different_numbers(old: str, new: str) -> bool:
    """Return whether both texts have numbers that differ in a digit, sign or decimal point."""
    canonical = (unicodedata.normalize("NFKC", text).replace("−", "-") for text in (old, new))
    numbers = [re.sub("[,:]", ".", "".join(_NUMBER.findall(text))) for text in canonical]
    return all(numbers) and numbers[0] != numbers[1]


def differs_in_meaning(old: str, new: str) -> bool:
    """Return whether the texts differ in a number, ? or !, which `normalize_text` may hide."""
    marks = [re.sub("[^?!]", "", unicodedata.normalize("NFKC", text)) for text in (old, new)]
    return marks[0] != marks[1] or has_different_numbers(old, new)
