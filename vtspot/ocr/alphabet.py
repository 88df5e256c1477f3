"""The classes that the transformers' recognizers choose from."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtspot.errors import InputError

from .spotter import UNREADABLE


class DecodedText(NamedTuple):
    """A text, the confidence in it, and each character's probabilities (len(text), classes)."""

    text: str
    score: float
    probabilities: np.ndarray


@dataclass(frozen=True)
class Alphabet:
    """The characters, then a class for unknown ones, then a blank that also pads and ends text."""

    characters: str

    @classmethod
    def from_file(cls, path: str | PathLike) -> Alphabet:
        """Read a UTF-8 file of characters. Line breaks do not count, and a space does."""
        try:
            characters = Path(path).read_text("utf-8-sig").replace("\n", "")
        except OSError as error:
            raise InputError(path, error.strerror or "cannot be read") from error
        except UnicodeDecodeError as error:
            raise InputError(path, "is not UTF-8 text") from error
        if not characters:
            raise InputError(path, "has no characters")
        if len(set(characters)) < len(characters):
            repeated = next(each for each in characters if characters.count(each) > 1)
            raise InputError(path, f"lists {repeated!r} more than once")
        return cls(characters)

    @property
    def blank(self) -> int:
        return len(self.characters) + 1

    def encode(self, text: str) -> list[int]:
        """Return classes. A character that the alphabet has only in its other case takes that."""
        return [self._get_class(character) for character in text]

    def _get_class(self, character: str) -> int:
        forms = (form for form in (character, character.swapcase()) if len(form) == 1)
        indices = (self.characters.find(form) for form in forms)
        return next((index for index in indices if index >= 0), len(self.characters))

    def decode(self, probabilities: np.ndarray, merge_repeats: bool) -> DecodedText:
        """Decode (steps, classes) greedily, skipping blanks."""
        best = probabilities.argmax(axis=1)
        kept = best != self.blank
        if merge_repeats:
            kept[1:] &= best[1:] != best[:-1]
        symbols = self.characters + UNREADABLE
        text = "".join(symbols[index] for index in best[kept])
        score = probabilities[kept].max(axis=1).mean() if text else 0
        return DecodedText(text, float(score), probabilities[kept])
