import pytest

from tests.footage import make_track
from vtspot.tracking.track_filter import TrackFilter


@pytest.mark.parametrize(
    ("results", "note"),
    [
        ([], "no text was detected"),
        ([("X", 0.8), ("blur", 0.5), ("--", 1.0)], "legible"),
        ([("\ufffd \ufffd \ufffd", 0.9)], "--model ppocr"),
    ],
)
def test_empty_result_has_a_note_with_the_cause(results, note):
    track_filter = TrackFilter(0.7)
    assert track_filter.filter_tracks(make_track(text, 0, 1, score=s) for text, s in results) == []
    assert note in track_filter.get_notes()[0]


def test_min_score_zero_keeps_every_track():
    tracks = [make_track(text, 0, 1, score=0) for text in ("", "x", "\ufffd\ufffd")]
    assert TrackFilter(0).filter_tracks(tracks) == tracks
