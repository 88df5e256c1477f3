import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.geometry.polygons import get_text_size, rectangle
from vtspot.ocr import CTCPosterior, RecognitionResult
from vtspot.ocr.ctc import search_beam
from vtspot.ocr.lines import join_words, split_lines
from vtspot.ocr.recognition import decode_posteriors
from vtspot.structures import TextInstances


def split_line(result, overhang=0.0):
    line = TextInstances([rectangle(0, 0, 100, 20)], np.ones(1)).with_recognitions([result])
    return split_lines(line, [overhang])


@given(st.permutations(range(5)))
def test_words_join_into_lines_in_reading_order(order):
    boxes = [(0, 0, 40, 20), (48, 4, 60, 20), (68, 0, 130, 24), (0, 28, 50, 48), (200, 0, 240, 20)]
    texts = ["Not", "a", "thing", "below", "apart"]
    words = TextInstances([rectangle(*box) for box in boxes], np.ones(5), texts, np.ones(5))
    lines = join_words(words[list(order)])
    assert sorted(lines.texts) == ["Not a thing", "apart", "below"]
    assert max(get_text_size(polygon)[0] for polygon in lines.polygons) == pytest.approx(130, abs=1)


def test_illegible_neighbour_stays_out_of_a_line():
    polygons = [rectangle(50 * index, 0, 50 * index + 42, 20) for index in range(3)]
    words = TextInstances(polygons, np.ones(3), ["(t0)", "Mill", "Road"], np.array([0.4, 1, 1]))
    assert join_words(words).texts == ["Mill Road", "(t0)"]


def test_word_ends_near_its_last_character_however_long_the_polygon():
    words = split_line(RecognitionResult("Exit", 0.7, [0.2, 0.3, 0.4, 0.5], [1] * 4))
    assert words.polygons[0][:2, 0] == pytest.approx([20 - 8, 50 + 8], abs=1)
    assert (words.texts, words.text_scores) == (["Exit"], pytest.approx([0.7]))


def test_word_without_positions_keeps_its_polygon():
    [polygon] = split_line(RecognitionResult("Exit", 0.7), overhang=0.1).polygons
    assert polygon == pytest.approx(rectangle(0, 0, 100, 20))


def test_each_word_gets_its_part_of_the_posterior():
    result = decode_posteriors([CTCPosterior.from_text("No go", [1] * 5)], lambda text: 0)
    words = split_line(result).recognitions
    assert [list(search_beam(word.posterior)) for word in words] == [["No"], ["go"]]
