"""From a tracklet's observations to its texts, by the recognizer's likelihoods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import chain, groupby
from weakref import WeakKeyDictionary

import numpy as np
from rapidfuzz.distance import Levenshtein

from vtspot.io.text import differs_in_meaning, normalize_text
from vtspot.ocr import RecognitionResult
from vtspot.ocr.ctc import MIN_PROBABILITY, compute_log_likelihoods
from vtspot.ocr.recognition import compute_confidence
from vtspot.registry import SPOTTERS

from .pyramid import Timestamp
from .tracklet import Observation, Transcription

#: Two views of scrolling text are joined where they share so many characters.
_MIN_OVERLAP = 5


@SPOTTERS.register_module()
@dataclass
class Transcriber:
    """Scores candidate strings on every observation, and picks their sequence by Viterbi.

    Costs are negative log-likelihood ratios, in nats, against an observation's own text.

    Args:
        log_prior: Maps a string to its log prior.
        switch_cost: The cost of a change of text at an abrupt appearance change.
        gradual_switch_cost: The same where the pixels did not change abruptly.
        occlusion_cost, occlusion_rate: An observation may show only a part of the text, which is
            occluded or still being typed. That costs the first, and the second for each second.
        outlier_scale: An observation may be plainly wrong. That costs as much as an occlusion,
            and this multiple of ``-log(1 - score)``.
        max_observations: The most observations that are kept of one text.
        max_length: An endless ticker is cut into texts of about so many characters.
    """

    log_prior: Callable[[str], float] = lambda text: 0.0
    switch_cost: float = 4.0
    gradual_switch_cost: float = 16.0
    occlusion_cost: float = 0.5
    occlusion_rate: float = 10.0
    outlier_scale: float = 1.5
    max_observations: int = 24
    max_length: int = 300
    _cache: WeakKeyDictionary[Observation, dict[str, np.ndarray]] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False
    )

    def add_observation(
        self, transcriptions: Sequence[Transcription], observation: Observation
    ) -> list[Transcription]:
        """Return a tracklet's texts with one more observation."""
        observations = [each for text in transcriptions for each in text.observations]
        if transcriptions and (joined := self._join_scrolling(transcriptions[-1], observation)):
            del observations[-len(transcriptions[-1].observations) :]
            observation = joined
        elif transcriptions and len(transcriptions[-1].observations) >= self.max_observations:
            redundant = transcriptions[-1].observations[1 : -self.max_observations // 2]
            observations.remove(min(redundant, key=lambda each: each.recognition.score))
        return self.transcribe([*observations, observation], observation.timestamp.end)

    def transcribe(self, observations: Sequence[Observation], end: float) -> list[Transcription]:
        """Return the texts that some observations show in turn, the last one until `end`."""
        durations = np.diff([*(each.onset.start for each in observations), end]).clip(min=0)
        texts = list(dict.fromkeys(each.recognition.text for each in observations))
        costs = np.minimum(*self._compute_costs(observations, durations, texts))  # (N, M)
        # Case, spaces and most punctuation are no evidence of another text.
        for row, column in np.argwhere(costs > self.occlusion_cost):
            if _is_equivalent(observations[row].recognition.text, texts[column]):
                costs[row, column] = 0
        switch_costs = [
            self.switch_cost if each.change else self.gradual_switch_cost for each in observations
        ]
        path = decode_viterbi(costs, switch_costs)
        runs = self._bridge_occlusions(path, durations)
        return [self._vote([observations[i] for i in run], durations[run]) for run in runs]

    def _bridge_occlusions(self, path: Sequence[int], durations: np.ndarray) -> list[list[int]]:
        """Return a path's runs. A text that returns absorbs the short runs in between."""
        runs: list[list[int]] = []
        for state, group in groupby(range(len(path)), path.__getitem__):
            runs.append(list(group))
            for index in reversed(range(len(runs) - 1)):
                if path[runs[index][0]] == state:
                    runs[index:] = [list(chain(*runs[index:]))]
                    break
                if durations[runs[index]].sum() * self.occlusion_rate > self.switch_cost / 2:
                    break
        return runs

    def vote_text(self, results: Sequence[RecognitionResult]) -> RecognitionResult:
        """Return the text that some recognitions of one and the same text support."""
        timestamp, polygon = Timestamp(0, 0, 0), np.zeros((0, 2))
        observations = [Observation(0, each, polygon, timestamp, timestamp) for each in results]
        voted = self._vote(observations, np.zeros(len(results)))
        return RecognitionResult(voted.text, voted.score)

    def _vote(self, observations: Sequence[Observation], durations: np.ndarray) -> Transcription:
        """Start from the best observed string, and edit it towards the others while that helps."""
        observed = list(dict.fromkeys(each.recognition.text for each in observations))
        observed = [text for text in observed if text] or observed
        costs = np.minimum(*self._compute_costs(observations, durations, observed))
        text, previous = observed[costs.sum(axis=0).argmin()], None
        # Between near copies, the outlier cap does not apply: each full cost counts.
        candidates = [other for other in observed if _is_near_copy(text, other)]
        reliabilities = np.square([each.recognition.score for each in observations])
        while text != previous:
            edits = (edit for other in observed for edit in _list_substitutions(text, other))
            candidates = list(dict.fromkeys([text, *candidates, *edits]))
            totals = reliabilities @ self._compute_costs(observations, durations, candidates)[0]
            text, previous = candidates[totals.argmin()], text
        # The best observation's score, lowered by the probability of the other candidates.
        weights = np.exp(totals.min() - totals)
        similarity = partial(Levenshtein.normalized_similarity, text)
        agreement = np.average([similarity(other) for other in candidates], weights=weights)
        score = max(o.recognition.score * similarity(o.recognition.text) for o in observations)
        score *= compute_confidence([agreement], 1 / weights.sum())
        return Transcription(text, float(score), tuple(observations))

    def _compute_costs(
        self, observations: Sequence[Observation], durations: np.ndarray, texts: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the cost (N, M) of M texts given N observations, and that (N, 1) of an outlier."""
        is_truncated = [each.is_truncated for each in observations]
        occlusion = self.occlusion_cost + np.where(is_truncated, 0, self.occlusion_rate * durations)
        errors = np.array([1 - each.recognition.score for each in observations])
        outlier = occlusion - self.outlier_scale * np.log(errors.clip(min=MIN_PROBABILITY))
        whole, part = self._compute_ratios(observations, texts)
        return np.minimum(whole, occlusion[:, None] + part), outlier[:, None]

    def _compute_ratios(
        self, observations: Sequence[Observation], texts: Sequence[str]
    ) -> np.ndarray:
        """Return the costs (2, N, M) of the whole texts, and of their best substrings."""
        if len({*texts, *(each.recognition.text for each in observations)}) == 1:
            return np.zeros((2, len(observations), 1))
        caches = [self._cache.setdefault(each, {}) for each in observations]
        missing = [
            (cache, each.recognition.get_posterior(), text)
            for each, cache in zip(observations, caches)
            for text in {each.recognition.text, *texts} - cache.keys()
        ]
        if missing:
            likelihoods = compute_log_likelihoods([entry[1:] for entry in missing])
            priors = {text: self.log_prior(text) for text in {text for *_, text in missing}}
            for (cache, _, text), (whole, part) in zip(missing, likelihoods.T):
                cache[text] = np.array([whole + priors[text], part])
        ratios = [
            [cache[each.recognition.text] - cache[text] for text in texts]
            for each, cache in zip(observations, caches)
        ]
        return np.moveaxis(np.array(ratios), -1, 0).clip(min=0)

    def _join_scrolling(self, known: Transcription, new: Observation) -> Observation | None:
        """Return one observation of a ticker's whole text, if `new` continues the known text."""
        if not new.is_truncated or len(known.text) > self.max_length:
            return None
        text = join_overlapping(known.text, new.recognition.text)
        if len(text) <= max(len(known.text), len(new.recognition.text)) + 1:
            return None
        result = RecognitionResult(text, (known.score + new.recognition.score) / 2)
        first = known.observations[0]
        return replace(new, id=first.id, recognition=result, onset=first.onset, change=first.change)


def decode_viterbi(costs: np.ndarray, switch_costs: Sequence[float]) -> list[int]:
    """Return the state (column) of each step (row) on the path of minimum total cost.

    Entering step `i` in another state than that of the step before costs ``switch_costs[i]``.
    """
    totals, origins = costs[0], []
    for step_costs, switch_cost in zip(costs[1:], switch_costs[1:]):
        switched = totals.min() + switch_cost
        origins.append(np.where(switched < totals, totals.argmin(), np.arange(len(totals))))
        totals = np.minimum(totals, switched) + step_costs
    path = [int(totals.argmin())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


def join_overlapping(old: str, new: str) -> str:
    """Return scrolling text with what has come into view, or `new` where the two share nothing."""
    tail_start = max(len(old) - len(new) - _MIN_OVERLAP, 0)
    shared = SequenceMatcher(None, old, new, autojunk=False).find_longest_match(tail_start)
    if shared.size < _MIN_OVERLAP:
        return new
    # The frame's border cuts the ends of both, so they are joined where they agree.
    head = max(old[: shared.a], new[: shared.b], key=len)
    return head + max(new[shared.b :], old[shared.a :], key=len)


def _is_equivalent(first: str, second: str) -> bool:
    return normalize_text(first) == normalize_text(second) and not differs_in_meaning(first, second)


def _is_near_copy(first: str, second: str) -> bool:
    return Levenshtein.distance(first, second) <= 2 or _is_equivalent(first, second)


def _list_substitutions(text: str, target: str) -> list[str]:
    """Return `text` with one character replaced, for each in which `target` has another."""
    return [
        text[: edit.src_pos] + target[edit.dest_pos] + text[edit.src_pos + 1 :]
        for edit in Levenshtein.editops(text, target)
        if edit.tag == "replace"
    ]
