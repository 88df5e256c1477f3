"""Costs and matching, with no network."""

from itertools import permutations

import numpy as np
import pytest

from vtspot.geometry.polygons import rectangle
from vtspot.structures import TextInstances
from vtspot.tracking import Associator, IoUCost


def build_instances(lefts, texts=None, embeddings=None):
    polygons, ones = [rectangle(left, 0, left + 100, 20) for left in lefts], np.ones(len(lefts))
    return TextInstances(polygons, ones, texts, ones, embeddings)


def build_associator(*cost_types, max_cost=0.8):
    return Associator([dict(type=name) for name in cost_types], max_cost)


def test_matching_is_optimal_where_greedy_matching_is_not():
    associator = build_associator("IoUCost", max_cost=0.7)
    assert associator.match(build_instances([0, 30]), build_instances([10, -30])) == {1: 0, 0: 1}


@pytest.mark.parametrize("seed", range(20))
def test_matching_gains_as_much_as_the_best_permutation(seed):
    tracks, detections = map(build_instances, np.random.default_rng(seed).uniform(0, 500, (2, 4)))
    gains = (0.8 - IoUCost()(tracks, detections)).clip(min=0)
    best = max(gains[range(4), order].sum() for order in permutations(range(4)))
    matches = build_associator("IoUCost").match(tracks, detections)
    assert sum(gains[row, column] for column, row in matches.items()) == pytest.approx(best)


@pytest.mark.parametrize("cost_type", ["TranscriptionCost", "EmbeddingCost"])
def test_texts_and_embeddings_separate_crossing_tracks(cost_type):
    tracks = build_instances([0, 30], ["left", "right"], np.eye(2))
    detections = build_instances([5, 25], ["RIGHT.", "Ieft"], np.eye(2)[::-1] * 3)
    assert build_associator("IoUCost").match(tracks, detections) == {0: 0, 1: 1}
    assert build_associator("IoUCost", cost_type).match(tracks, detections) == {0: 1, 1: 0}


@pytest.mark.parametrize(
    ("left", "is_located", "matches"), [(400, False, {}), (70, False, {0: 0}), (70, True, {})]
)
def test_equal_text_matches_only_within_the_gate(left, is_located, matches):
    tracks, detections = build_instances([0], ["SALE"]), build_instances([left], ["SALE"])
    assert build_associator("TranscriptionCost").match(tracks, detections, [is_located]) == matches
