"""Identity and voting from likelihoods, with no network."""

from itertools import product

import numpy as np
import pytest

from vtspot.geometry.polygons import rectangle
from vtspot.ocr import CTCPosterior, RecognitionResult
from vtspot.tracking.pyramid import Timestamp
from vtspot.tracking.tracklet import Observation
from vtspot.tracking.transcriber import Transcriber, decode_viterbi, join_overlapping


def observe(frame, text, score=0.995, change=1.0, is_truncated=False):
    timestamp = Timestamp(frame, frame / 25, (frame + 1) / 25)
    result, polygon = RecognitionResult(text, score), rectangle(0, 0, 100, 20)
    return Observation(frame, result, polygon, timestamp, timestamp, 1.0, change, is_truncated)


def transcribe(*observations, end=2.0):
    return [(one.text, one.onset.frame) for one in Transcriber().transcribe(observations, end)]


@pytest.mark.parametrize("seed", range(10))
def test_viterbi_finds_the_cheapest_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    costs, switch_costs = rng.uniform(0, 5, (5, 3)), rng.uniform(0, 3, 5)

    def compute_cost(path):
        return costs[range(5), path].sum() + switch_costs[1:] @ (np.diff(path) != 0)

    expected = min(map(compute_cost, product(range(3), repeat=5)))
    assert compute_cost(decode_viterbi(costs, switch_costs)) == pytest.approx(expected)


def test_changed_digit_is_a_new_text_only_if_the_pixels_changed_abruptly():
    first = observe(0, "Platform 18")
    assert transcribe(first, observe(25, "Platform 19")) == [
        ("Platform 18", 0),
        ("Platform 19", 25),
    ]
    assert len(transcribe(first, observe(25, "Platform 19", change=0))) == 1


def test_counter_keeps_the_value_of_each_frame():
    observations = [observe(frame, f"{340 + frame}") for frame in range(8)]
    assert transcribe(*observations, end=8 / 25) == [(f"{340 + i}", i) for i in range(8)]


def test_passing_occluder_changes_no_text():
    texts = ["Platform", "F atform", "Pl form", "Pla orm", "Platfo", "Platform"]
    assert transcribe(*(observe(10 + i, text) for i, text in enumerate(texts))) == [
        ("Platform", 10)
    ]


def test_typed_text_is_one_text_but_a_lasting_prefix_is_its_own():
    typed = [observe(3 * length, "Access granted"[:length].strip()) for length in range(1, 15)]
    assert transcribe(*typed) == [("Access granted", 3)]
    assert transcribe(observe(0, "Room 1"), observe(25, "Room 12")) == [
        ("Room 1", 0),
        ("Room 12", 25),
    ]


def test_punctuation_alone_starts_no_text_unless_it_changes_the_meaning():
    assert len(transcribe(observe(0, "- Too late."), observe(25, "Too late"))) == 1
    assert len(transcribe(observe(0, "Too late?"), observe(25, "Too late!"))) == 2


@pytest.mark.parametrize(
    ("results", "text"),
    [
        ([("HXRBOUR", 0.9), ("HARBXUR", 0.9), ("HARBOUX", 0.9)], "HARBOUR"),
        ([("BOAT", 0.99), ("GOAT", 0.7)], "BOAT"),
        ([("MUSEUM", 0.95), ("MUS", 0.99), ("SEUM", 0.9)], "MUSEUM"),
        ([("", 0.0), ("Exit", 0.6)], "Exit"),
        ([("", 0.0)], ""),
    ],
)
def test_vote_without_posteriors_goes_by_character_and_score(results, text):
    assert Transcriber().vote_text([RecognitionResult(*result) for result in results]).text == text


def test_second_choices_in_the_posteriors_decide_the_vote():
    def build_result(text, b, g):
        posterior = CTCPosterior(("", " ", "B", "G"), np.array([[0, 0, b, g]]))
        return RecognitionResult(text, max(b, g), posterior=posterior)

    results = [build_result("B", 0.55, 0.45)] * 2 + [build_result("G", 0.1, 0.9)]
    assert Transcriber().vote_text(results).text == "G"


def test_disagreement_lowers_the_score():
    def compute_score(*texts):
        return Transcriber().vote_text([RecognitionResult(text, 0.99) for text in texts]).score

    assert compute_score("BOAT", "BOAT") == pytest.approx(0.99)
    assert compute_score("BOAT", "GOAT") < 0.9


def test_scrolling_text_is_joined_where_two_views_agree():
    old, new = "markets fell sharplv", "ts fell sharply on Monday"
    assert join_overlapping(old, new) == "markets fell sharply on Monday"
    assert join_overlapping(old, "in other news today") == "in other news today"


def test_observations_of_a_lasting_text_are_bounded():
    transcriber, transcriptions = Transcriber(), []
    for frame in range(100):
        transcriptions = transcriber.add_observation(transcriptions, observe(frame, "News 24"))
    [transcription] = transcriptions
    assert (transcription.id, len(transcription.observations)) == (0, transcriber.max_observations)
