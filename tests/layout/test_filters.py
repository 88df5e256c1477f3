import pytest

from tests.footage import make_result, make_span, make_track
from vtspot.layout.filters import ResultFilter


@pytest.mark.parametrize(
    ("limits", "expected_ids"),
    [
        ({}, [1, 2, 3]),
        (dict(min_score=0.8), [1, 3]),
        (dict(min_height=40), [1, 3]),
        (dict(min_duration=0.6), [1, 2]),
        (dict(kinds=("subtitle", "ticker")), [2]),
        (dict(min_score=0.8, min_duration=0.6), [1]),
    ],
)
def test_tracks_must_pass_every_limit(limits, expected_ids):
    # Visible for 0.4 s out of 3.2 s, and 40 px high at its largest.
    approaching = make_track("approaching", 0, 0.2, height=10)
    approaching.spans.append(make_span(3, 3.2, (0, 0, 200, 40)))
    small = make_track("small", 0.1, 0.7, height=20, score=0.75, kind="subtitle")
    result = make_result(make_track("large", 0, 2, score=0.8), small, approaching)
    assert [kept.id for kept in ResultFilter(**limits).apply(result).tracks] == expected_ids
    assert len(result.tracks) == 3


def test_empty_output_is_explained():
    filtered = ResultFilter(min_height=100).apply(
        make_result(make_track("a", 0, 1), make_track("b", 0, 1))
    )
    assert filtered.notes == ["the filters removed all 2 tracks"]
    assert filtered.settings["filter"]["min_height"] == 100
