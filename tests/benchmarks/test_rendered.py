import numpy as np

from benchmarks.rendered.catalog import CATEGORIES, SPLITS, list_clips
from benchmarks.rendered.metrics import score_cues, score_tracks
from tests.footage import make_result, make_track


def make_cue(start, end, text):
    return dict(start=start, end=end, text=text)


def test_each_kind_of_cue_error_is_counted_once():
    texts = ["Good morning", "Take bus 41", "Where to?", "Never mind"]
    expected = [make_cue(2 * index, 2 * index + 1, text) for index, text in enumerate(texts)]
    predicted = [
        make_cue(0.1, 0.9, "Good morning"),
        make_cue(2, 3, "Take bus 47"),
        make_cue(4.12, 5, "Where to?"),
        make_cue(6, 7, "EXIT"),
    ]
    counts = score_cues(expected, predicted).counts
    assert counts == dict(cues=4, exact=1, wrong_text=1, wrong_time=1, lost=1, extra=1)


def test_fragments_false_positives_and_high_score_errors_are_counted():
    polygons = 50 * [make_track("OPEN", 0, 2).spans[0].polygon.tolist()]
    record = dict(text="OPEN", kind="scene", ignored=False, partial=False, first=0)
    ground_truth = dict(
        size=[1280, 720], fully_annotated=True, tracks=[record | dict(polygons=polygons)]
    )
    tracks = (
        make_track("OPEN", 0, 1.2),
        make_track("0PEN", 1.2, 2),
        make_track("ooo", 0, 0.4, (99, 99), score=0.8),
    )
    counts = score_tracks(ground_truth, make_result(*tracks)).counts
    assert (counts["fragments"], counts["matched_texts"], counts["false_positives"]) == (2, 1, 1)
    assert (counts["high_score_correct"], counts["high_score"]) == (1, 2)
    # 30 of 50 true and 60 predicted boxes have the right identity.
    assert (counts["tracking_matched_boxes"], counts["tracking_boxes"]) == (60, 110)


def test_the_reporting_split_is_large_and_shares_no_seed_with_development():
    dev, report = (
        [spec for category in CATEGORIES for spec in list_clips(SPLITS[name], category)]
        for name in ("dev", "report")
    )
    cue_counts = np.array([spec.cue_count for spec in report])
    assert cue_counts.sum() >= 2000 and (cue_counts == 0).sum() >= 50
    assert {spec.seed for spec in dev}.isdisjoint(spec.seed for spec in report)
