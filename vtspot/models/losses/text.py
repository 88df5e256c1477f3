"""Losses on a recognizer's logits. Each averages within a word, and sums over words."""

import warnings
from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

from .caseless import encode_label, merge_caseless_words

NO_TARGET = -100


class TextLoss(nn.Module):
    """Takes logits (N, steps, classes), whose last class is the blank, and N encoded words."""

    merge_repeats = False

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def count_steps(self, word: list[int]) -> int:
        return len(word)

    def encode_texts(
        self, texts: Sequence[str], alphabet: Alphabet, steps: int
    ) -> tuple[list[int], list[list[int]]]:
        """Return the indices of the non-empty texts that fit in `steps`, and their classes."""
        words = {index: encode_label(text, alphabet) for index, text in enumerate(texts) if text}
        for index in [index for index, word in words.items() if self.count_steps(word) > steps]:
            warnings.warn(
                f"{texts[index]!r} is too long for the recognizer's {steps} steps, so it is "
                "left out of the recognition loss",
                stacklevel=1,
            )
            del words[index]
        return list(words), list(words.values())


@MODELS.register_module()
class PaddedTextLoss(TextLoss):
    """Cross-entropy at every step, with blanks after the word: for parallel decoding."""

    def forward(self, logits: Tensor, words: list[list[int]]) -> Tensor:
        logits = merge_caseless_words(logits, words)
        _, steps, classes = logits.shape
        rows = [(word + self.get_padding(classes - 1, steps))[:steps] for word in words]
        targets = copy_to_device(
            torch.tensor(rows, dtype=torch.long).view(-1, steps), logits.device
        )
        losses = F.cross_entropy(logits.transpose(1, 2), targets, reduction="none")
        return self.loss_weight * (losses.sum(1) / (targets != NO_TARGET).sum(1)).sum()

    def get_padding(self, blank: int, steps: int) -> list[int]:
        return [blank] * steps


@MODELS.register_module()
class EndedTextLoss(PaddedTextLoss):
    """Cross-entropy on the word and one blank that ends it: for autoregressive decoding."""

    def count_steps(self, word: list[int]) -> int:
        return len(word) + 1

    def get_padding(self, blank: int, steps: int) -> list[int]:
        return [blank] + [NO_TARGET] * steps


@MODELS.register_module()
class CTCTextLoss(TextLoss):
    """Connectionist temporal classification: for steps that are positions along the text."""

    merge_repeats = True

    def count_steps(self, word: list[int]) -> int:
        return len(word) + sum(first == second for first, second in pairwise(word))

    def forward(self, logits: Tensor, words: list[list[int]]) -> Tensor:
        count, steps, classes = logits.shape
        if not count:
            return logits.sum()
        mean = F.ctc_loss(
            merge_caseless_words(logits, words).log_softmax(2).transpose(0, 1),
            copy_to_device([label for word in words for label in word], logits.device),
            [steps] * count,
            [len(word) for word in words],
            blank=classes - 1,
        )
        return self.loss_weight * mean * count
