import numpy as np
import pytest

from vtspot.evaluation import Counts, score_image, score_lines
from vtspot.evaluation.images import collect_lexicon
from vtspot.geometry.polygons import as_polygon, rectangle
from vtspot.io.annotations import make_image_annotation
from vtspot.structures import TextInstances

BOX = rectangle(0, 0, 100, 20)


def make_predictions(polygons, texts=None):
    return TextInstances(polygons, np.ones(len(polygons)), texts)


def test_detection_by_hand():
    gt = make_image_annotation([BOX, BOX + 100, BOX + 200], ["a", "b", "###"], [False, False, True])
    inside_dont_care = rectangle(200, 200, 210, 210)
    counts = score_image(gt, make_predictions([BOX, BOX, inside_dont_care, BOX + 300]))
    assert counts == Counts(truths=2, predictions=3, matches=1)
    assert counts.summary()["f"] == pytest.approx(0.4)


def test_empty_images_add_up():
    counts = [
        score_image(make_image_annotation([], []), make_predictions([])),
        score_image(make_image_annotation([BOX], ["a"]), make_predictions([])),
    ]
    counts.append(
        score_image(make_image_annotation([], []), make_predictions([BOX], ["a"]), "spotting")
    )
    assert sum(counts, Counts()) == Counts(1, 1, 0)


def test_curved_text_is_not_scored_by_its_convex_hull():
    arch = as_polygon([0, 100, 50, 0, 100, 100, 90, 100, 50, 20, 10, 100])
    assert (
        score_image(make_image_annotation([arch], ["a"]), make_predictions([arch[:3]])).matches == 0
    )


def test_wrong_text_in_first_match_consumes_the_ground_truth():
    assert (
        score_image(
            make_image_annotation([BOX], ["a"]),
            make_predictions([BOX, BOX], ["b", "a"]),
            "spotting",
        ).matches
        == 0
    )


@pytest.mark.parametrize(
    ("rules", "gt_text", "text", "expected"),
    [
        ("end-to-end", "Sale", "SALE", Counts(1, 1, 1)),
        ("end-to-end", "(Sale!", "sale", Counts(1, 1, 1)),
        ("end-to-end", "(Sale!", "sale!", Counts(1, 1, 1)),
        ("end-to-end", "Sale!!", "sale", Counts(1, 1, 0)),
        ("end-to-end", "Sale", "sale!", Counts(1, 1, 0)),
        ("end-to-end", "7", "7", Counts(1, 1, 1)),
        ("word-spotting", "Joe's", "joe", Counts(1, 1, 1)),
        ("word-spotting", "Joe's", "joe's", Counts(1, 1, 0)),
        ("word-spotting", "-Wi-Fi!", "wi-fi", Counts(1, 1, 1)),
        ("word-spotting", "café", "CAFÉ", Counts(1, 1, 1)),
        ("word-spotting", "of", "of", Counts()),
        ("word-spotting", "B52s", "B52s", Counts()),
        ("word-spotting", "www.a.com", "www", Counts()),
    ],
)
def test_accepted_texts(rules, gt_text, text, expected):
    assert (
        score_image(
            make_image_annotation([BOX], [gt_text]),
            make_predictions([BOX], [text]),
            "spotting",
            rules,
        )
        == expected
    )


@pytest.mark.parametrize(
    ("gt", "lines", "matches"),
    [
        (["你好，世界"], ["你好 世届"], 1),  # Three of four characters are a ratio of 75.
        (["abc"], ["abd"], 0),
        (["again"], ["again", "again"], 1),
        (["abcd", "abce"], ["abcd", "xbcd"], 2),  # Pairing the equal lines would give 1.
        (["line"], [], 0),
        ([], ["line"], 0),
    ],
)
def test_subtitle_lines(gt, lines, matches):
    assert score_lines(gt, lines) == Counts(len(gt), len(lines), matches)


def test_full_lexicon_holds_what_the_rules_score():
    texts = ["Joe's", "of", "Sale!", "sale!", "###"]
    gt = make_image_annotation([BOX] * 5, texts, [text == "###" for text in texts])
    assert collect_lexicon([gt], "word-spotting") == ["JOE", "SALE"]
    assert collect_lexicon([gt], "end-to-end") == ["JOE'S", "OF", "SALE!"]
