"""CTC likelihoods and beam search, against an enumeration of all alignments."""

from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.ocr.ctc import CTCPosterior, compute_log_likelihoods, search_beam

CHARACTERS = ("", " ", "a", "b")


def enumerate_texts(posterior):
    probabilities = Counter()
    for path in product(range(len(CHARACTERS)), repeat=len(posterior.probabilities)):
        text = "".join(CHARACTERS[index] for index, _ in groupby(path))
        probabilities[" ".join(text.split())] += posterior.probabilities[
            range(len(path)), path
        ].prod()
    return probabilities


def sample_posterior(seed, step_count, concentration=3):
    rng = np.random.default_rng(seed)
    return CTCPosterior(CHARACTERS, rng.dirichlet([concentration] * 4, step_count))


def compute_likelihoods(observed, *texts):
    posterior = CTCPosterior.from_text(observed, [1] * len(observed))
    return compute_log_likelihoods([(posterior, text) for text in texts])


@given(st.integers(0, 1000))
def test_likelihood_is_the_sum_over_alignments_in_a_batch_of_mixed_lengths(seed):
    posteriors = [sample_posterior(seed, step_count) for step_count in (2, 5)]
    cases = [(one, *item) for one in posteriors for item in enumerate_texts(one).items() if item[0]]
    likelihoods = np.exp(compute_log_likelihoods([case[:2] for case in cases])[0])
    assert likelihoods == pytest.approx([case[2] for case in cases], rel=1e-6)


def test_text_without_posterior_costs_one_unit_for_each_edit():
    whole, _ = compute_likelihoods("gate", "gate", "gale", "gat", "gates", "bale")
    assert np.round(whole / np.log(1e-4)).tolist() == [0, 1, 1, 1, 2]


def test_substring_likelihood_ignores_the_hidden_ends():
    _, partial = compute_likelihoods("rbou", "Harbour", "Harder")
    assert partial[0] == pytest.approx(0, abs=0.01)
    assert partial[1] < -15


def test_beam_search_adds_up_the_alignments_of_a_text():
    # "a" comes from aa, a- and -a: 0.64 against 0.36 for the most likely single path.
    posterior = CTCPosterior(CHARACTERS, np.array([[0.6, 0, 0.4, 0]] * 2))
    probabilities = {text: one.probability for text, one in search_beam(posterior).items()}
    assert probabilities == pytest.approx({"a": 0.64, "": 0.36})


@given(st.integers(0, 10_000), st.integers(1, 120))
def test_each_path_collapses_to_its_text(seed, step_count):
    for text, (probability, path) in search_beam(sample_posterior(seed, step_count, 0.3)).items():
        collapsed = "".join(CHARACTERS[index] for index, _ in groupby(path))
        assert probability > 0
        assert " ".join(collapsed.split()) == text


def test_joined_words_are_separated_by_a_space():
    joined = CTCPosterior.join_words([CTCPosterior.from_text(w, [1, 1]) for w in ("no", "go")])
    assert list(search_beam(joined)) == ["no go"]


def test_space_odds_take_from_the_blank_only():
    posterior = CTCPosterior(CHARACTERS, np.array([[0.8, 0.2, 0, 0], [0.1, 0.3, 0.6, 0]]))
    scaled = posterior.scale_odds(np.array([1, 4, 1, 1])).probabilities
    assert scaled[0] == pytest.approx([0.5, 0.5, 0, 0])
    assert scaled[1, 2] == pytest.approx(0.6)
