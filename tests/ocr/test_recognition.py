"""Decoding posteriors with the text prior."""

import gzip

import numpy as np
import pytest

from vtspot import PACKAGE_ROOT
from vtspot.ocr import CTCPosterior
from vtspot.ocr.recognition import decode_posteriors
from vtspot.ocr.text_prior import TextPrior

CHARACTERS = ("", " ", *"abcdefghijklmnopqrstuvwxyzHOTELIBSé'0123456789.")
ENGLISH = TextPrior(PACKAGE_ROOT / "weights/builtin/english.txt.gz")


def build_posterior(*steps):
    """Each step is a character, or probabilities by character. A blank follows each."""
    probabilities = np.zeros((2 * len(steps), len(CHARACTERS)), np.float32)
    probabilities[1::2, 0] = 1
    for row, step in zip(probabilities[::2], steps):
        for character, probability in (step if isinstance(step, dict) else {step: 1}).items():
            row[CHARACTERS.index(character)] = probability
    return CTCPosterior(CHARACTERS, probabilities)


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        ((*"rest", {"o": 0.8, "a": 0.2}, *"urant"), "restaurant"),
        ((*"rest", {"": 0.7, "a": 0.3}, *"urant"), "restaurant"),
        ((*"rest", {"o": 0.99, "a": 0.01}, *"urant", {"": 0.6, "x": 0.4}), "restourant"),
        ((*"HOTE", {"l": 0.6, "L": 0.4}), "HOTEL"),
        ((*"zqx", {"k": 0.6, "h": 0.4}), "zqxk"),
        ((*"4", {"7": 0.55, "1": 0.45}, *".50"), "47.50"),
        ((*"12", {"B": 0.55, "8": 0.45}), "12B"),
        ((*"LS", {"I": 0.8, "1": 0.2}, "5"), "LS15"),
        ((*"LS", {"I": 0.98, "1": 0.02}, "5"), "LSI5"),
        (({"a": 0.55, "": 0.45},), "a"),
        ((*"pr", {"é": 0.55, "e": 0.45}, *"sent"), "présent"),
        (({"T": 0.6, "I": 0.4}, *"'m"), "I'm"),
        ((*"l", {"'": 0.6, "": 0.4}, *"eau"), "l'eau"),
        ((*"hotel", {".": 0.55, "": 0.45}), "hotel."),
        ((*"so..", {".": 0.3, "": 0.7}), "so..."),
        ((*"so...", {".": 0.7, "": 0.3}), "so..."),
        ((*" a  b ",), "a b"),
        ((" ",), ""),
    ],
)
def test_prior_decides_between_similar_probabilities_only(steps, text):
    assert decode_posteriors([build_posterior(*steps)], ENGLISH).text == text


def test_restored_character_gets_its_position_and_probability(tmp_path):
    (tmp_path / "words.gz").write_bytes(gzip.compress(b"3 zqxk\n"))
    posterior = build_posterior("z", {"": 0.6, "q": 0.4}, "x", "k")
    result = decode_posteriors([posterior], TextPrior(tmp_path / "words.gz"))
    assert (result.text, result.positions) == ("zqxk", [1 / 16, 5 / 16, 9 / 16, 13 / 16])
    assert result.character_scores == pytest.approx([1, 0.4, 1, 1])


def test_one_uncertain_character_lowers_the_score_of_a_long_line():
    posterior = build_posterior(*"0123456789" * 3, {"2": 0.55, "3": 0.45})
    assert decode_posteriors([posterior], TextPrior()).score < 0.9


def test_views_of_one_crop_are_pooled():
    views = [build_posterior("z", {"x": 0.6, "k": 0.4}), build_posterior("z", {"x": 0.1, "k": 0.9})]
    result = decode_posteriors(views, TextPrior())
    assert (result.text, result.posterior) == ("zk", views[1])
