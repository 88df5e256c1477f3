import pytest

from tests.footage import make_result, make_track
from vtspot.errors import UsageError
from vtspot.geometry.polygons import rectangle
from vtspot.visualization.redaction import Selection
from vtspot.visualization.redaction.selection import find_fragments, is_false_positive

PLATE_PATTERN = r"^[A-Z]{2}\d\d [A-Z]{3}$"


@pytest.mark.parametrize(
    ("pattern", "text", "is_match"),
    [
        (PLATE_PATTERN, "ls15 ebc", True),
        (PLATE_PATTERN, "LSI5 EBC", True),
        (PLATE_PATTERN, "LM07RPZ", True),
        (PLATE_PATTERN, "L015 EBC", True),
        (PLATE_PATTERN, "ＬＳ15 EBC", True),
        (PLATE_PATTERN, "NO ENTRY", False),
        (r"\d{8}", "1234 5678", True),
        (r"\d", "Hello OIL", False),
    ],
)
def test_pattern_allows_for_common_misrecognitions(pattern, text, is_match):
    assert Selection([pattern]).matches(make_track(text, 0, 1)) == is_match


def test_one_alternative_text_selects_the_track():
    assert Selection(["EBC"]).matches(make_track("LS15 E8G", 0, 1), ["LS15 EBC"])


@pytest.mark.parametrize(
    ("criteria", "expected_ids"),
    [
        ({}, [1, 2, 3]),
        (dict(kinds=["subtitle"]), [2]),
        (dict(track_ids=[1, 3]), [1, 3]),
        (dict(regions=[(0, 0, 200, 200)]), [1, 3]),
        (dict(regions=[(0, 0, 200, 200)], patterns=["mov", "cue"]), [3]),
    ],
)
def test_every_given_criterion_must_hold(criteria, expected_ids):
    result = make_result(
        make_track("sign", 0, 1, (100, 100)),
        make_track("cue", 0, 1, kind="subtitle"),
        make_track("moving", 0, 1, (600, 100), velocity=(-400, 0)),
    )
    selection = Selection(**criteria)
    assert [each.id for each in result.tracks if selection.matches(each)] == expected_ids


@pytest.mark.parametrize(
    ("criteria", "is_covered"),
    [
        ({}, True),
        (dict(kinds=["ticker"], track_ids=[9]), True),
        (dict(regions=[(0, 0, 200, 200)]), False),
        (dict(patterns=["x"]), False),
        (dict(patterns=["x"], unrecognized=True), True),
        (dict(unrecognized=False), False),
    ],
)
def test_unrecognized_text_is_covered_unless_a_pattern_is_given(criteria, is_covered):
    assert (
        Selection(**criteria).covers_unrecognized(make_track("a8", 0, 1, score=0.2)) == is_covered
    )


@pytest.mark.parametrize(
    ("text", "score", "height", "expected"),
    [
        ("中", 0.75, 200, True),
        ("B", 0.99, 200, False),
        ("中", 0.75, 30, False),
        ("a8x", 0.3, 200, False),
    ],
)
def test_large_unrecognized_blob_is_no_text(text, score, height, expected):
    assert (
        is_false_positive(make_track(text, 0, 1, height=height, score=score), (1280, 720))
        == expected
    )


def test_fragments_of_a_selected_track_are_found():
    def make_fragment(text, start, end, score=0.99):
        fragment = make_track("LS15 EBC", start, end, (200 + 300 * start, 300), velocity=(300, 0))
        fragment.text, fragment.score = text, score
        return fragment

    selected = make_fragment("LS15 EBC", 1, 1.6)
    fragments = [
        make_fragment("", 0.4, 0.8, score=0),
        make_fragment("LS15 E8C", 1.8, 2.4),
        make_fragment("EB", 3, 3.4),
    ]
    others = [make_fragment("STOP", 1.64, 1.8), make_track("LS15 EBC", 1, 2, (900, 600))]
    others.append(make_track("", 1, 1.6, score=0))
    others[-1].spans[0].polygon = rectangle(300, 150, 900, 450)  # The car around the plate.
    assert set(find_fragments([selected], [selected, *fragments, *others])) - {selected} == set(
        fragments
    )


@pytest.mark.parametrize(
    "criteria",
    [
        dict(patterns=["("]),
        dict(patterns="abc"),
        dict(kinds=["plate"]),
        dict(regions=[(5, 5, 1, 9)]),
    ],
)
def test_invalid_criteria_are_refused(criteria):
    with pytest.raises(UsageError):
        Selection(**criteria)
