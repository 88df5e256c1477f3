import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trackeval.metrics import HOTA

from tests.annotation_files import make_track, make_video
from vtspot.evaluation import score_video, summarize_videos
from vtspot.evaluation.hota import FrameSimilarity, HotaCounts, count_hota

BOX = (0, 0, 100, 20)
ID_COUNT = 5


def sample_frames(rng):
    frames = []
    for _ in range(rng.integers(0, 12)):
        gt_ids, pred_ids = (rng.permutation(ID_COUNT)[: rng.integers(0, 5)] for _ in range(2))
        shape = len(gt_ids), len(pred_ids)
        frames.append(
            FrameSimilarity(gt_ids, pred_ids, rng.random(shape) * (rng.random(shape) > 0.4))
        )
    return frames


def to_trackeval_sequence(frames):
    return {
        "gt_ids": [frame.gt_ids for frame in frames],
        "tracker_ids": [frame.pred_ids for frame in frames],
        "similarity_scores": [frame.similarity for frame in frames],
        "num_gt_ids": ID_COUNT,
        "num_tracker_ids": ID_COUNT,
        "num_gt_dets": sum(len(frame.gt_ids) for frame in frames),
        "num_tracker_dets": sum(len(frame.pred_ids) for frame in frames),
    }


@pytest.mark.filterwarnings("ignore:invalid value")  # TrackEval divides 0 by 0 for unused ids.
@given(st.integers(0, 9999), st.integers(1, 3))
def test_pooled_scores_equal_trackeval(seed, video_count):
    rng, reference = np.random.default_rng(seed), HOTA()
    videos = [sample_frames(rng) for _ in range(video_count)]
    sequences = [to_trackeval_sequence(frames) for frames in videos]
    expected = reference.combine_sequences(dict(enumerate(map(reference.eval_sequence, sequences))))
    box_counts = (sum(s[key] for s in sequences) for key in ("num_gt_dets", "num_tracker_dets"))
    scores = sum(map(count_hota, videos), HotaCounts()).compute_scores(*box_counts)
    for key in ("HOTA", "DetA", "AssA", "LocA"):
        assert scores[key.lower()] == pytest.approx(expected[key].mean(), abs=1e-9)


def test_track_split_in_half_at_iou_08():
    gt = make_video(make_track(1, "a", BOX, 0, 3))
    result = make_video(
        make_track(1, "a", (0, 0, 80, 20), 0, 1), make_track(2, "b", (0, 0, 80, 20), 2, 3)
    )
    # 16 of the 19 thresholds are at most 0.8. At those, DetA is 1 and AssA 1/2.
    assert score_video(gt, result).summary()["hota"] == pytest.approx(0.5**0.5 * 16 / 19)
    # In spotting the second track is wrong: DetA is 2/6.
    spotting = score_video(gt, result, "spotting").summary()
    assert spotting["hota"] == pytest.approx((0.5 / 3) ** 0.5 * 16 / 19)


def test_hota_is_pooled_under_rules_that_average():
    long, short = (
        make_video(make_track(1, "a", BOX, 0, 2)),
        make_video(make_track(1, "a", BOX, 0, 0)),
    )
    counts = {"long": score_video(long, long), "short": score_video(short, make_video())}
    assert summarize_videos(counts, "rrc")["deta"] == pytest.approx(0.75)
