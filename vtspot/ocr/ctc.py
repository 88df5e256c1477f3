"""CTC posteriors: the likelihood of a given string, and the most likely strings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

BLANK, SPACE = 0, 1
#: A posterior keeps the classes that reach this probability. Others count as a tenth as likely.
MIN_PROBABILITY = 1e-3
_FLOOR = MIN_PROBABILITY / 10
_BEAM_WIDTH, _MIN_BRANCH_PROBABILITY = 16, 0.004


@dataclass(frozen=True, eq=False)
class CTCPosterior:
    """The probabilities of the few classes that matter in one crop.

    Attributes:
        characters: The C classes. The blank ``""`` comes first, and the space second.
        probabilities: (T, C), from the left of the crop to its right.
    """

    characters: tuple[str, ...]
    probabilities: np.ndarray

    @classmethod
    def from_dense(cls, probabilities: np.ndarray, alphabet: Sequence[str]) -> CTCPosterior:
        """Compress (T, classes), where the first class is the blank and the last the space."""
        likely = np.flatnonzero(probabilities[:, 1:-1].max(axis=0) >= MIN_PROBABILITY) + 1
        classes = [0, -1, *likely.tolist()]
        return cls(tuple(alphabet[index] for index in classes), probabilities[:, classes])

    @classmethod
    def from_text(cls, text: str, scores: Sequence[float]) -> CTCPosterior:
        """Model a recognizer that gives no posterior. Likelihoods then act as edit distances."""
        characters = tuple(dict.fromkeys(["", " ", *text]))
        probabilities = np.zeros((2 * len(text) + 1, len(characters)), np.float32)
        probabilities[::2, BLANK] = 1
        for step, character, score in zip(probabilities[1::2], text, scores):
            step[characters.index(character)] = max(score, MIN_PROBABILITY)
        return cls(characters, probabilities)

    def scale_odds(self, factors: np.ndarray) -> CTCPosterior:
        """Multiply the odds of each class by factors (C,) or (T, C).

        The space gains from the blank only, so that it replaces no character.
        """
        scaled = self.probabilities * factors
        gaps = self.probabilities[:, :2].sum(axis=1, keepdims=True)
        scaled[:, :2] *= gaps / scaled[:, :2].sum(axis=1, keepdims=True).clip(min=_FLOOR)
        totals = scaled.sum(axis=1, keepdims=True).clip(min=1)
        return CTCPosterior(self.characters, (scaled / totals).astype(np.float32))

    def slice_steps(self, start: int, stop: int) -> CTCPosterior:
        return CTCPosterior(self.characters, self.probabilities[start:stop])

    @staticmethod
    def join_words(words: Sequence[CTCPosterior]) -> CTCPosterior:
        """Concatenate posteriors, with a space between each two."""
        characters = tuple(dict.fromkeys(each for word in words for each in word.characters))
        blocks = []
        for word in words:
            block = np.zeros((len(word.probabilities) + 1, len(characters)), np.float32)
            block[:-1, [characters.index(each) for each in word.characters]] = word.probabilities
            block[-1, SPACE] = 1
            blocks.append(block)
        return CTCPosterior(characters, np.concatenate(blocks)[:-1])


def compute_log_likelihoods(pairs: Sequence[tuple[CTCPosterior, str]]) -> np.ndarray:
    """Run the CTC forward algorithm on P pairs of a posterior and a string.

    Spaces at either end and repeated spaces do not count as characters.

    Returns:
        (2, P): the log-likelihood of the whole string, and that of its most likely substring.
    """
    step_count = max(len(posterior.probabilities) for posterior, _ in pairs)
    state_counts = np.array([2 * len(text) + 1 for _, text in pairs])
    # States alternate between blanks and characters. Padding steps are blanks.
    emissions = np.zeros((step_count, len(pairs), state_counts.max()))  # (T, P, S)
    can_repeat, can_skip = np.ones(emissions.shape[1:]), np.zeros(emissions.shape[1:])  # (P, S)
    for row, (posterior, text) in enumerate(pairs):
        own = _compute_emissions(posterior, text)
        emissions[:, row, : state_counts[row] : 2] = 1
        emissions[: len(own), row, : state_counts[row]] = own
        can_repeat[row, 1 : state_counts[row] : 2] = [character != " " for character in text]
        can_skip[row, 3 : state_counts[row] : 2] = [a != b for a, b in pairwise(text)]

    forward = np.ones((2, *emissions.shape[1:]))  # A substring may start in any state.
    forward[0, :, 1:] = 0
    for emission in emissions:
        reached = forward * can_repeat
        reached[..., 1:] += forward[..., :-1]
        reached[..., 2:] += forward[..., :-2] * can_skip[:, 2:]
        forward = reached * emission

    rows = np.arange(len(pairs))
    whole = forward[0, rows, state_counts - 1] + forward[0, rows, state_counts - 2]
    likelihoods = np.stack([whole, forward[1].max(axis=1)])
    return np.log(likelihoods.clip(np.finfo(float).tiny, 1))


def _compute_emissions(posterior: CTCPosterior, text: str) -> np.ndarray:
    """Return the probability of each state of `text` at each time step, (T, 2 * len(text) + 1)."""
    probabilities = np.pad(posterior.probabilities, ((0, 0), (0, 1))).clip(min=_FLOOR)
    columns = {character: column for column, character in enumerate(posterior.characters)}
    states = np.full(2 * len(text) + 1, BLANK)
    states[1::2] = [columns.get(character, -1) for character in text]
    emissions = probabilities[:, states]
    absorbs_spaces = [0, -1, *(np.flatnonzero(states == SPACE) + 1)]
    emissions[:, absorbs_spaces] += probabilities[:, [SPACE]]
    return emissions


class Hypothesis(NamedTuple):
    """A string's probability, and the class at each time step of its best alignment."""

    probability: float
    path: tuple[int, ...]


def search_beam(posterior: CTCPosterior) -> dict[str, Hypothesis]:
    """Return the most likely strings, by prefix beam search."""
    beam = {("", BLANK): Hypothesis(1.0, ())}  # By the prefix and the last class.
    for step in posterior.probabilities:
        classes = np.flatnonzero(step >= min(_MIN_BRANCH_PROBABILITY, step.max()))
        branches = sorted(zip(step[classes].tolist(), classes.tolist()), reverse=True)
        extended: dict[tuple[str, int], Hypothesis] = {}
        for (prefix, last_class), (probability, path) in beam.items():
            for class_probability, index in branches[: _BEAM_WIDTH // 2]:
                is_repeat = index == last_class or (index == SPACE and not prefix[-1:].strip())
                key = prefix if is_repeat else prefix + posterior.characters[index], index
                _accumulate(extended, key, probability * class_probability, (*path, index))
        ranked = sorted(extended.items(), key=lambda item: item[1].probability, reverse=True)
        threshold = MIN_PROBABILITY * ranked[0][1].probability
        beam = {key: one for key, one in ranked[:_BEAM_WIDTH] if one.probability >= threshold}
    hypotheses: dict[str, Hypothesis] = {}
    for (prefix, _), (probability, path) in beam.items():
        _accumulate(hypotheses, prefix.rstrip(" "), probability, path)
    return hypotheses


def _accumulate[Key](
    hypotheses: dict[Key, Hypothesis], key: Key, probability: float, path: tuple[int, ...]
) -> None:
    """Add an alignment's probability to a hypothesis, which keeps the more probable path."""
    known = hypotheses.get(key, Hypothesis(0.0, path))
    best_path = path if probability > known.probability else known.path
    hypotheses[key] = Hypothesis(known.probability + probability, best_path)
