import motmetrics
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.annotation_files import make_track, make_video
from vtspot.errors import UsageError
from vtspot.evaluation import score_video, summarize_videos
from vtspot.geometry.polygons import as_polygon, rectangle
from vtspot.structures import Span, Track

BOX = (0, 0, 100, 20)
GROUND_TRUTH = make_video(
    make_track(1, "Hello", BOX, 0, 4),
    make_track(2, "###", (200, 0, 300, 20), 0, 4),
    make_track(3, "it's", (0, 50, 100, 70), 0, 1),
)
PREDICTED_TRACKS = (
    make_track(1, "hello", (0, 0, 80, 20), 0, 2),
    make_track(2, "hello", (0, 0, 80, 20), 3, 4),
    make_track(5, "x", (210, 0, 250, 20), 0, 4),
    make_track(3, "it's", (0, 50, 100, 70), 0, 1),
)


def get_scores(counts, *keys):
    return pytest.approx([counts.summary()[key] for key in keys])


def test_reference_case_equals_the_official_scripts():
    submission = make_video(*PREDICTED_TRACKS, settings={"format": "icdar-video"})
    keys = "mota", "motp", "idf1", "mostly_tracked", "mostly_lost"
    assert get_scores(score_video(GROUND_TRUTH, submission), *keys) == [6 / 7, 6 / 7, 5 / 7, 2, 0]
    assert get_scores(score_video(GROUND_TRUTH, submission, "spotting"), *keys) == [
        2 / 7,
        0.8,
        3 / 7,
        1,
        1,
    ]


def test_a_models_text_is_stripped_as_it_would_be_for_submission():
    assert score_video(GROUND_TRUTH, make_video(*PREDICTED_TRACKS), "spotting").matches == 7


def test_no_result_is_all_missed():
    counts = score_video(GROUND_TRUTH, make_video())
    assert get_scores(counts, "mota", "idf1", "misses", "mostly_lost") == [0, 0, 7, 2]


def test_no_ground_truth_gives_finite_scores():
    assert get_scores(score_video(make_video(), make_video()), "mota", "idf1", "motp") == [0, 0, 0]
    assert get_scores(
        score_video(make_video(), make_video(*PREDICTED_TRACKS)), "mota", "false_positives"
    ) == [0, 12]


@pytest.mark.parametrize(("rules", "matches"), [("rrc", 0), ("bovtext", 1)])
def test_an_overlap_of_exactly_half(rules, matches):
    gt, predicted = (
        make_video(make_track(1, "a", BOX, 0, 0)),
        make_video(make_track(1, "a", (0, 0, 50, 20), 0, 0)),
    )
    assert score_video(gt, predicted, rules=rules).matches == matches


def test_rounding_does_not_push_a_half_inside_dont_care():
    rotated = Span(0, 0, as_polygon([531, 124, 567, 123, 568, 136, 532, 137]))
    gt = make_video(make_track(1, "###", (547, 123, 565, 141), 0, 0))
    assert score_video(gt, make_video(Track(1, "a", spans=[rotated]))).predictions == 1


@pytest.mark.parametrize(("rules", "prediction_count"), [("rrc", 0), ("bovtext", 1)])
def test_a_small_box_inside_dont_care(rules, prediction_count):
    gt, predicted = (
        make_video(make_track(1, "###", BOX, 0, 0)),
        make_video(make_track(1, "a", (0, 0, 10, 20), 0, 0)),
    )
    assert score_video(gt, predicted, rules=rules).predictions == prediction_count


@pytest.mark.parametrize(
    ("gt_text", "text", "matches"),
    [
        ("Hello!", "hallo", 1),
        ("Hello", "hallu", 0),
        ("a" * 20, "a" * 18, 1),
        ("a" * 19, "a" * 17, 0),
    ],
)
def test_bovtext_allows_small_edit_distances(gt_text, text, matches):
    gt, predicted = (
        make_video(make_track(1, gt_text, BOX, 0, 0)),
        make_video(make_track(1, "other", BOX, 0, 0)),
    )
    predicted.tracks[0].spans[0].text = text
    assert score_video(gt, predicted, "spotting", "bovtext").matches == matches


def test_tracks_without_a_transcription_count_in_tracking_only():
    gt = make_video(make_track(1, "", BOX, 0, 4, ignored=True))
    predicted = make_video(make_track(1, "", (0, 50, 9, 59), 0, 4, ignored=True))
    assert get_scores(score_video(gt, predicted), "truths", "predictions") == [5, 5]
    assert get_scores(score_video(gt, predicted, "spotting"), "truths", "predictions") == [0, 0]


def test_a_switch_counts_after_a_gap():
    predicted = make_video(make_track(1, "a", BOX, 0, 0), make_track(2, "a", BOX, 4, 4))
    assert score_video(make_video(make_track(1, "a", BOX, 0, 4)), predicted).switches == 1


def test_negative_coordinates_are_clipped():
    gt = make_video(make_track(1, "a", (-300, 0, 100, 20), 0, 0))
    assert score_video(gt, make_video(make_track(1, "a", BOX, 0, 0))).overlap == 1


def test_a_box_with_no_area_is_a_false_positive():
    counts = score_video(GROUND_TRUTH, make_video(make_track(1, "a", (210, 5, 210, 5), 0, 0)))
    assert (counts.predictions, counts.matches) == (1, 0)


def test_a_curved_polygon_is_scored_by_its_enclosing_box():
    curved = as_polygon([0, 0, 50, 2, 100, 0, 100, 20, 50, 18, 0, 20])
    predicted = make_video(Track(1, "a", spans=[Span(0, 0, curved)]))
    assert score_video(make_video(make_track(1, "a", BOX, 0, 0)), predicted).overlap == 1


def test_unannotated_frames_are_not_scored():
    gt = make_video(make_track(1, "a", BOX, 2, 2), make_track(2, "a", BOX, 4, 4))
    gt.settings["annotated"] = [2, 5, 2]
    assert get_scores(
        score_video(gt, make_video(make_track(1, "a", BOX, 0, 9))), "precision", "recall"
    ) == [
        1,
        1,
    ]


def test_rrc_averages_over_videos_and_bovtext_pools():
    long, short = (
        make_video(make_track(1, "a", BOX, 0, 2)),
        make_video(make_track(1, "a", BOX, 0, 0)),
    )
    counts = {"long": score_video(long, long), "short": score_video(short, make_video())}
    assert summarize_videos(counts)["mota"] == 0.5
    assert summarize_videos(counts, "bovtext")["mota"] == 0.75


def test_unknown_rules_are_refused():
    with pytest.raises(UsageError, match="rrc or bovtext"):
        score_video(GROUND_TRUTH, GROUND_TRUTH, rules="word-spotting")


def make_video_from_ids(slots):
    """Return a video from each frame's ids, whose positions give their boxes."""
    tracks = {}
    for frame, ids in enumerate(slots):
        for slot, number in enumerate(ids):
            span = Span(frame, frame, rectangle(20 * slot, 0, 20 * slot + 10, 10))
            tracks.setdefault(number, Track(number)).extend(span)
    return make_video(*tracks.values())


IDS = st.lists(st.integers(1, 5), min_size=1, max_size=3, unique=True)


@settings(max_examples=15)
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8))
def test_scores_equal_motmetrics_own(frames):
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for gt_ids, pred_ids in frames:
        accumulator.update(
            gt_ids, pred_ids, np.where(np.eye(len(gt_ids), len(pred_ids)), 0, np.nan)
        )
    keys = ["mota", "idf1", "mostly_tracked", "partially_tracked", "mostly_lost"]
    expected = motmetrics.metrics.create().compute(
        accumulator, metrics=keys, return_dataframe=False
    )
    counts = score_video(*map(make_video_from_ids, zip(*frames)))
    assert get_scores(counts, *keys) == [expected[key] for key in keys]
