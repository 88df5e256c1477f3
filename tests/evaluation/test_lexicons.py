import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from vtspot.errors import InputError
from vtspot.evaluation import Lexicon, Lexicons
from vtspot.geometry.polygons import rectangle
from vtspot.structures import TextInstances


def make_predictions(*texts):
    return TextInstances([rectangle(0, 0, 9, 9)] * len(texts), np.arange(len(texts)), list(texts))


@pytest.mark.parametrize(
    ("mode", "texts"),
    [("full", ["Cat", "Cat"]), ("generic", ["Cat", "Cat"]), ("weak", ["Cat"])],
)
def test_the_first_nearest_word_wins_and_distant_predictions_may_be_dropped(tmp_path, mode, texts):
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfCat\r\n\r\ncot\r\n")
    corrected = (
        Lexicons(mode, tmp_path / "words.txt")
        .get_lexicon("any")
        .correct(make_predictions("CUT", "xyz"))
    )
    assert corrected.texts == texts
    assert len(corrected) == len(texts)


def test_strong_lexicons_are_per_image_and_take_spellings(tmp_path):
    for name, content in {
        "w/voc_img_1": "JOES",
        "w/voc_img_2": "JOBS",
        "p/pair_voc_img_1": "JOES Joe's",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.txt").write_text(content)
    lexicons = Lexicons("strong", tmp_path / "w", tmp_path / "p")
    assert lexicons.get_lexicon("img_1").correct(make_predictions("jos")).texts == ["Joe's"]
    assert lexicons.get_lexicon("img_2").correct(make_predictions("jos")).texts == ["JOBS"]
    with pytest.raises(InputError, match=r"voc_img_3\.txt"):
        lexicons.get_lexicon("img_3")


def test_empty_predictions_stay_empty():
    assert len(Lexicon(["a"]).correct(TextInstances())) == 0


def test_weighted_distances_by_hand():
    alphabet, probabilities = "aAbc", np.array([[0.2, 0.8, 0.0, 0.0], [0.0, 0.0, 0.5, 0.05]])
    lexicon = Lexicon(["AB", "AC", "A", "AXB", "ABX", "XAB", "AZ"])
    # C for B costs 1 - 5 * 0.05 / 0.5. Putting X first costs 1, on the table's edge.
    expected = [0, 0.5, 0.5, 0.65, 0.5, 1, 1]
    assert lexicon.compute_weighted_distances("Ab", probabilities, alphabet) == pytest.approx(
        expected
    )


def test_probabilities_break_edit_distance_ties():
    lexicon, probabilities = Lexicon(["AC", "AD"]), np.array([[1, 0, 0, 0], [0, 0.6, 0, 0.4]])
    assert lexicon.correct(make_predictions("ab")).texts == ["AC"]
    assert lexicon.correct(make_predictions("ab"), [probabilities], "abcd").texts == ["AD"]


@given(st.text("ABC", max_size=6), st.lists(st.text("ABCD", min_size=1, max_size=6), min_size=1))
def test_one_hot_probabilities_give_the_plain_distance(text, words):
    one_hot = np.eye(3)[["ABC".index(character) for character in text]]
    distances = Lexicon(words).compute_weighted_distances(text, one_hot, "ABC")
    assert distances.tolist() == [Levenshtein.distance(text, word) for word in words]
