import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.datasets.test_transforms import make_frame, make_word_polygon
from vtspot.datasets.transforms import PasteWords
from vtspot.datasets.transforms.frames import INSTANCE_KEYS, get_polygons
from vtspot.geometry.overlap import Overlap
from vtspot.ocr.crops import crop_polygon


def paste_twice(seed, points):
    """Return an image with word 2, filled after one with word 0 and the ignored word 1."""
    np.random.seed(seed)
    paste = PasteWords(prob=1)
    first = paste(make_frame({word: make_word_polygon(word, points, 5) for word in (0, 1)}))
    original = make_frame({2: make_word_polygon(4, points, 5)})
    return first["gt_texts"][0], original["img"], paste(original)


@given(st.integers(0, 999), st.sampled_from([2, 5]))
def test_pasted_words_keep_their_text_polygon_and_direction_and_cover_no_other(seed, points):
    first_text, _, frame = paste_twice(seed, points)
    polygons, words = get_polygons(frame), {first_text: 0, frame["gt_texts"][0]: 2}
    assert {len(frame[key]) for key in INSTANCE_KEYS} == {len(polygons)} and len(polygons) > 3
    assert len(set(frame["gt_instances_ids"])) == len(polygons) and not frame["gt_ignored"].any()
    assert not np.triu(Overlap(polygons, polygons).intersection, 1).any()
    for polygon, text in zip(polygons, frame["gt_texts"]):
        crop, blue = crop_polygon(frame["img"], polygon)[3:-3], 40 * words[text] + 40
        assert (crop[:, 3:12] == (blue, 0, 200)).all() and (crop[:, -12:-3] == (blue, 0, 100)).all()


def test_input_image_is_not_modified():
    _, original, _ = paste_twice(0, 2)
    assert np.array_equal(original, make_frame({2: make_word_polygon(4, 2, 5)})["img"])
