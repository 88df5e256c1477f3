"""What a recognizer returns for one crop, and its decoding from CTC posteriors."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from vtspot.structures import TextInstances

from .ctc import CTCPosterior, search_beam

#: The weight of the least certain decision in a score. The mean alone hides it in a long line.
_WORST_CASE_WEIGHT = 1 / 3
#: A result with a lower score is seldom text.
MIN_LEGIBLE_SCORE = 0.6
#: A result with a higher score is not worth another view.
CONFIDENT_SCORE = 0.96


@dataclass(frozen=True)
class RecognitionResult:
    """The text of one crop.

    Attributes:
        text: A recognizer gives the characters in visual order, from left to right.
        score: Confidence from 0 to 1.
        positions: Each character's centre as a fraction of the crop's width, where it is known.
        character_scores: Each character's probability, where it is known.
        posterior: The distribution that `text` was decoded from. Its time steps span the crop.
    """

    text: str
    score: float
    positions: Sequence[float] = ()
    character_scores: Sequence[float] = ()
    posterior: CTCPosterior | None = None

    def get_posterior(self) -> CTCPosterior:
        """Return `posterior`, or else one that stands for the text and its scores."""
        scores = self.character_scores or [self.score] * len(self.text)
        return self.posterior or CTCPosterior.from_text(self.text, scores)


def compute_confidence(character_scores: Sequence[float], text_probability: float = 1.0) -> float:
    """Return the score of a text from its characters' probabilities and its own."""
    worst = min(*character_scores, math.sqrt(text_probability))
    mean = sum(character_scores) / len(character_scores)
    return mean + _WORST_CASE_WEIGHT * (worst - mean)


def decode_posteriors(
    posteriors: Sequence[CTCPosterior], log_prior: Callable[[str], float]
) -> RecognitionResult:
    """Return the most probable text of one crop, given one posterior for each view of it."""
    beams = [search_beam(posterior) for posterior in posteriors]
    weights: dict[str, float] = defaultdict(float)
    for beam in beams:
        total = sum(hypothesis.probability for hypothesis in beam.values())
        for text, hypothesis in beam.items():
            weights[text] += hypothesis.probability / max(total, math.ulp(0))
    # One or two characters are as likely as any others, and so is an empty string.
    is_short = len(max(weights, key=weights.__getitem__)) <= 2
    priors = {text: 0.0 if is_short else log_prior(text) for text in weights}
    best_prior = max(priors.values())
    weights = {text: weights[text] * math.exp(priors[text] - best_prior) for text in weights}
    text = max(weights, key=weights.__getitem__)
    if not text.strip() or not weights[text]:
        return RecognitionResult("", 0.0)
    views = [(beam[text], posterior) for beam, posterior in zip(beams, posteriors) if text in beam]
    hypothesis, posterior = max(views, key=lambda view: view[0].probability)
    positions, scores = _align_characters(posterior, hypothesis.path)
    positions, scores = positions[: len(text)], scores[: len(text)]
    visible_scores = [score for character, score in zip(text, scores) if character.strip()]
    score = compute_confidence(visible_scores, weights[text] / sum(weights.values()))
    return RecognitionResult(text, score, positions, scores, posterior)


def _align_characters(
    posterior: CTCPosterior, path: Sequence[int]
) -> tuple[list[float], list[float]]:
    """Return the position and the peak probability of each character that `path` emits."""
    positions: list[float] = []
    scores: list[float] = []
    start, previous = 0, " "
    for index, run in groupby(path):
        stop, label = start + len(list(run)), posterior.characters[index]
        if label and not label == previous == " ":
            positions += [(start + stop) / 2 / len(path)] * len(label)
            scores += [float(np.max(posterior.probabilities[start:stop, index]))] * len(label)
            previous = label
        start = stop
    return positions, scores


def get_recognitions(instances: TextInstances) -> list[RecognitionResult]:
    """Return each instance's result, also for a spotter that gives only texts and scores."""
    if instances.recognitions is not None:
        return instances.recognitions
    texts = instances.texts or [""] * len(instances)
    scores = instances.scores if instances.text_scores is None else instances.text_scores
    return [RecognitionResult(text, float(score)) for text, score in zip(texts, scores)]
