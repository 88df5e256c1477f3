"""Vocabularies of consecutive tokens, with the punctuation that their files have."""

from collections.abc import Iterable
from pathlib import Path

from vtspot.errors import InputError

from .chance import Chance
from .vocabulary import ALPHABET, MAX_TOKEN_LENGTH, Vocabulary, read_tokens, to_uppercase

# Running text is in capitals less often than signs are, by this factor.
_UPPERCASE_FACTOR = 0.2
# Subtitle punctuation around a line, by sampling weight. "_" is the line.
_DIALOGUE_TEMPLATES = (
    *["- _", "_..."] * 2,
    *["-_", "— _", "_—", "_ —", "..._", "_.", "_?", "_!", "_?!", "¿_?", "¡_!"],
    *['"_"', "«_»", "« _ »", "(_)", "[_]", "♪ _", "♪ _ ♪", "• _", "_ →", "_®"],
)


class RunningText(Vocabulary):
    """Samples consecutive tokens of prose or source code.

    Args:
        files: UTF-8 text. Tokens with characters outside `ALPHABET` are skipped.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        super().__init__()
        self.documents = [_read_document(file) for file in files]

    def sample_line(self, rng: Chance, count: int, uppercase_probability: float = 0.5) -> list[str]:
        document = rng.choice(self.documents)
        start = rng.randrange(len(document))
        tokens = [document[(start + offset) % len(document)] for offset in range(count)]
        if rng.bernoulli(_UPPERCASE_FACTOR * uppercase_probability):
            return [to_uppercase(token) for token in tokens]
        return tokens


class Dialogue(RunningText):
    """Running text with the marks of subtitles: speaker dashes, ellipses, quotes and notes."""

    def sample_line(self, rng: Chance, count: int, uppercase_probability: float = 0.5) -> list[str]:
        line = " ".join(super().sample_line(rng, count, uppercase_probability))
        if rng.bernoulli(0.4):
            line = to_uppercase(line[0]) + line[1:]
        if rng.bernoulli(0.3):
            line = rng.choice(_DIALOGUE_TEMPLATES).replace("_", line)
        # A mark that stands alone is a token, and displaces one at the other end.
        tokens = line.split()
        return tokens[:count] if rng.bernoulli(0.6) else tokens[-count:]


def _read_document(file: Path) -> list[str]:
    alphabet = frozenset(ALPHABET)
    tokens = [
        token
        for token in read_tokens(file)
        if len(token) <= MAX_TOKEN_LENGTH and alphabet.issuperset(token)
    ]
    if not tokens:
        raise InputError(file, "has no token in the Latin alphabet")
    return tokens
