import numpy as np

from vtspot.structures import Frame
from vtspot.tracking.transdetr import QueryTracker, assign_track_ids

CHARACTERS = "abcdefghijklmnopqrstuvwxyz"


class FakeNetwork:
    """A perfect network: frames show words by their numbers, and a state is such a number."""

    WORDS = "exit", "stop", "exlt"

    def decode_frame(self, pixels, state):
        shown = set(np.flatnonzero(pixels[0, :3, 0]))
        held = [] if state is None else state.tolist()
        seen = {each % 2 for each in shown}
        scores = [word in seen and word not in held for word in (0, 1)] + [w in seen for w in held]
        words = np.array([0, 1, *held])
        boxes = np.array([[20, 10 + 20 * word, 30, 8, 0] for word in words], np.float32)
        return np.array(scores, np.float32), boxes, words, shown

    def recognize_boxes(self, shown, size, boxes):
        words = [1 if box[1] > 20 else 2 if 2 in shown else 0 for box in boxes]
        return np.eye(28)[[[CHARACTERS.index(each) for each in self.WORDS[word]] for word in words]]


def make_frames(*shown):
    for index, words in enumerate(shown):
        image = np.zeros((40, 60, 3), np.uint8)
        image[0, list(words)] = 1
        yield Frame(index, index, index + 1, image)


def summarize_tracks(tracks):
    return [(t.id, t.text, [(span.first, span.last) for span in t.spans]) for t in tracks]


def test_track_ids_are_assigned_in_row_order_and_kept_down_to_the_death_threshold():
    scores = np.array([0.5, 0.49, 0.9, 0.2, 0.19])
    ids = assign_track_ids(scores, np.array([4, 2]), next_id=7, birth=0.5, death=0.2)
    assert ids.tolist() == [7, -1, 8, 4, -1]


def test_track_has_one_voted_text_and_returning_text_starts_another():
    tracker = QueryTracker(FakeNetwork(), CHARACTERS, False, 40, 60)
    tracks = list(tracker(make_frames([], [0], [2, 1], [0, 1], [1], [], [0])))
    expected = [(1, "exit", [(1, 3)]), (2, "stop", [(2, 4)]), (3, "exit", [(6, 6)])]
    assert summarize_tracks(tracks) == expected
    assert (tracks[0].start, tracks[0].end) == (1, 4)
    np.testing.assert_allclose(tracks[0].spans[0].polygon, [[5, 6], [35, 6], [35, 14], [5, 14]])


def test_state_is_reset_between_videos():
    tracker = QueryTracker(FakeNetwork(), CHARACTERS, False, 40, 60)
    tracker.update(next(make_frames([0, 1])))
    assert summarize_tracks(tracker(make_frames([1], [1]))) == [(1, "stop", [(0, 1)])]
    assert list(tracker(make_frames([], []))) == []
    assert tracker.get_notes() == ["no text was detected"]


def test_active_tracks_are_those_in_the_last_frame_with_their_text_so_far():
    tracker, active = QueryTracker(FakeNetwork(), CHARACTERS, False, 40, 60), []
    for frame in make_frames([0], [0, 1], [1], []):
        tracker.update(frame)
        active.append(tracker.get_active_tracks())
    durations = [{track.text: track.end - track.start for track in tracks} for tracks in active]
    assert durations == [dict(exit=1), dict(exit=2, stop=1), dict(stop=2), {}]


def test_small_boxes_are_not_reported():
    assert (
        list(QueryTracker(FakeNetwork(), CHARACTERS, False, 40, 60, min_size=0.4)(make_frames([0])))
        == []
    )
