"""Marginalizing letter case out of a recognizer's logits, for labels that do not give it."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from vtspot.datasets.caseless import CaselessText
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.alphabet import Alphabet

# The logit of a class whose probability has moved to another. -inf would give CTC NaN gradients.
REMOVED_LOGIT = -1e4

#: The character of each class.
type Classes = str | tuple[str, ...]


class CaselessWord(list[int]):
    """The encoded form of a :class:`CaselessText`, with the alphabet that encoded it."""

    def __init__(self, text: str, alphabet: Alphabet) -> None:
        super().__init__(alphabet.encode(fold_case(text, alphabet.characters)))
        self.alphabet = alphabet


def encode_label(text: str, alphabet: Alphabet) -> list[int]:
    return CaselessWord(text, alphabet) if isinstance(text, CaselessText) else alphabet.encode(text)


def merge_caseless_words(logits: Tensor, words: Sequence[list[int]]) -> Tensor:
    """Apply :func:`merge_cases` to the rows whose word is a :class:`CaselessWord`."""
    classes = next(
        (word.alphabet.characters for word in words if isinstance(word, CaselessWord)), ""
    )
    return merge_cases(logits, [isinstance(word, CaselessWord) for word in words], classes)


def fold_case(text: str, classes: Classes) -> str:
    """Return `text` as a target of :func:`merge_cases`: in capitals, where `classes` has both."""
    return text.translate(_get_folding_table(classes))


def merge_cases(logits: Tensor, is_caseless: Sequence[bool], classes: Classes) -> Tensor:
    """Move each lower-case letter's probability to its capital, in the caseless rows.

    Args:
        logits: (N, steps, C). The result has the same shape, in fp32.
        is_caseless: N flags.
        classes: The characters of the first classes.
    """
    logits = logits.float()
    if not any(is_caseless):
        return logits
    lower, upper = _get_case_indices(classes, logits.device)
    merged = logits.index_copy(2, upper, torch.logaddexp(logits[..., lower], logits[..., upper]))
    merged = merged.index_fill(2, lower, REMOVED_LOGIT)
    rows = copy_to_device(torch.tensor(is_caseless), logits.device)
    return torch.where(rows[:, None, None], merged, logits)


@cache
def _get_folding_table(classes: Classes) -> dict[int, str]:
    letters = (each for each in classes if each.islower() and each.upper() in set(classes))
    return {ord(letter): letter.upper() for letter in letters if letter.upper().lower() == letter}


@cache
def _get_case_indices(classes: Classes, device: torch.device) -> Tensor:
    """Return (2, K): the classes of K lower-case letters, and those of their capitals."""
    pairs = [
        (classes.index(chr(code)), classes.index(capital))
        for code, capital in _get_folding_table(classes).items()
    ]
    return torch.tensor(pairs, dtype=torch.long, device=device).view(-1, 2).T.contiguous()
