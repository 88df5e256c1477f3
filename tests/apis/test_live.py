import numpy as np
import pytest

from tests.footage import render_image
from vtspot.apis import VideoTextInferencer
from vtspot.errors import UsageError

SIZE = (320, 180)
BLANK, GATE = render_image(SIZE), render_image(SIZE, ("GATE 42", 200, 120, 32))


@pytest.fixture(scope="module")
def inferencer():
    return VideoTextInferencer("builtin")


def test_push_returns_the_active_tracks_with_the_callers_timestamps(inferencer):
    origin = 1_800_000_000  # A Unix time, with irregular intervals after it.
    times = origin + np.cumsum(np.random.default_rng(0).uniform(0.03, 0.15, 45))
    session = inferencer.start_session(region=(100, 60, 320, 180))
    buffer, active_by_frame, finished = BLANK.copy(), [], []
    for index, time in enumerate(times):
        buffer[:] = GATE if 5 <= index < 20 else BLANK  # Cameras reuse their buffer.
        active_by_frame.append(session.push(buffer, time))
        finished += session.finished_tracks
    assert session.close() == []

    assert not any(active_by_frame[:5] + active_by_frame[21:])
    [track] = finished
    assert {(each.id, each.text) for [each] in active_by_frame[10:20]} == {(track.id, "GATE 42")}
    for each in (track, active_by_frame[15][0]):
        assert each.spans[-1].polygon.mean(axis=0) == pytest.approx((200, 120), abs=5)
    assert track.start == times[5]
    assert times[19] < track.end <= times[19] + 0.04


def test_close_returns_the_open_tracks(inferencer):
    session = inferencer.start_session()
    assert [track.text for track in session.push(GATE, 0)] == ["GATE 42"]
    assert [track.text for track in session.close()] == ["GATE 42"]
    with pytest.raises(UsageError, match="closed"):
        session.push(GATE, 1)


@pytest.mark.parametrize(
    ("image", "timestamp", "message"),
    [
        (GATE, 5, "later than the previous frame's 5"),
        (GATE, float("nan"), "timestamp is nan"),
        (None, 6, "uint8"),
        (GATE[:90], 6, r"shape \(90, 320, 3\)"),
    ],
)
def test_bad_frame_is_refused_and_the_session_continues(inferencer, image, timestamp, message):
    session = inferencer.start_session()
    session.push(GATE, 5)
    with pytest.raises(UsageError, match=message):
        session.push(image, timestamp)
    assert [track.text for track in session.push(GATE, 6)] == ["GATE 42"]


def test_arrays_take_a_frame_rate(inferencer):
    [track] = inferencer([BLANK, GATE, GATE, BLANK], frame_rate=2).tracks
    assert (track.start, track.end) == (0.5, 1.5)
    [track] = inferencer.stream([GATE] * 3, frame_rate=30)
    assert track.end == pytest.approx(0.1)


@pytest.mark.parametrize(("source", "frame_rate"), [([GATE], 0), ([GATE], np.inf), ("a.mp4", 30)])
def test_invalid_frame_rate_is_refused(inferencer, source, frame_rate):
    with pytest.raises(UsageError, match="frame_rate"):
        inferencer(source, frame_rate=frame_rate)
