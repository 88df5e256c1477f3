import numpy as np
import pytest
import torch

from vtspot.engine import ImageTextMetric, VideoTextMetric
from vtspot.errors import UsageError
from vtspot.geometry.polygons import rectangle
from vtspot.io.prepared import Sample
from vtspot.structures import SourceInfo, Span, Track, VideoResult


def make_box(row):
    return rectangle(0, 30 * row, 100, 30 * row + 20)


def make_image_sample(texts, **extra_fields):
    gt = dict(
        polygons=[make_box(row).ravel() for row in range(3)],
        texts=["cat", "door", "sign"],
        ignored=torch.tensor([False, False, True]),
    )
    predicted = dict(
        polygons=[make_box(row) for row in range(4)], scores=torch.ones(4), texts=texts
    )
    return dict(
        img_path="images/img_1.jpg", gt_instances=gt, pred_instances=predicted | extra_fields
    )


def test_images_are_scored_without_and_with_a_lexicon(tmp_path):
    (tmp_path / "words.txt").write_text("cat\ndoor\n")
    metric = ImageTextMetric(lexicons=dict(full=str(tmp_path / "words.txt")))
    metric.process(None, [make_image_sample(["CAT", "d0or", "x", "unpaired"])])
    scores = metric.evaluate(1)
    # Two words count, and three predictions: the one on the ignored word is dropped.
    assert scores["detection/f"] == pytest.approx(4 / 5)
    assert scores["spotting/f"] == pytest.approx(2 / 5)
    assert scores["spotting_full/f"] == pytest.approx(4 / 5)


def test_the_weighted_distance_uses_second_ranked_characters(tmp_path):
    (tmp_path / "words.txt").write_text("cut\ncat\n")
    probabilities = np.eye(5)[[0, 2, 3]] + [[0] * 5, [0, 0.4, -0.4, 0, 0], [0] * 5]
    sample = make_image_sample(["cot"] * 4, char_probs=[probabilities] * 4) | dict(alphabet="caotu")
    matches = []
    for weighted in False, True:
        metric = ImageTextMetric(lexicons=dict(generic=tmp_path / "words.txt"), weighted=weighted)
        metric.process(None, [sample])
        matches.append(metric.evaluate(1)["spotting_generic/matches"])
    assert matches == [0, 1]


def test_videos_with_the_same_name_are_both_scored():
    def make_video(text):
        return VideoResult(
            SourceInfo(frame_count=4), [Track(1, text, spans=[Span(0, 3, make_box(0))])]
        )

    metric, item = VideoTextMetric(), Sample("same", make_video("cat"), [])
    metric.process([item, item], [make_video("cat"), make_video("dog")])
    scores = metric.evaluate(2)
    assert (scores["tracking/idf1"], scores["spotting/idf1"]) == (1, 0.5)


def test_ground_truth_format_chooses_the_rules():
    def make_video(text, **options):
        return VideoResult(
            SourceInfo(), [Track(1, text, spans=[Span(0, 3, make_box(0))])], **options
        )

    metric = VideoTextMetric()
    item = Sample("a", make_video("cat", settings=dict(format="bovtext")), [])
    metric.process([item], [make_video("cut")])  # One edit away, which only BOVText accepts.
    assert metric.evaluate(1)["spotting/idf1"] == 1


def test_detection_and_per_video_keys_skip_unlabeled_videos():
    def make_video(last, **options):
        tracks = [Track(1, "cat", spans=[Span(0, last, make_box(0))])]
        return VideoResult(SourceInfo(frame_count=4), tracks, **options)

    metric = VideoTextMetric(per_video=True)
    unlabeled = Sample("c", VideoResult(SourceInfo(), settings=dict(unlabeled=True)), [])
    samples = [Sample("a", make_video(3), []), Sample("b", make_video(3), []), unlabeled]
    metric.process(samples, [make_video(3), make_video(1), make_video(3)])
    scores = metric.evaluate(3)
    assert scores["detection/f"] == pytest.approx(2 * 6 / (8 + 6))
    assert (scores["detection/a/recall"], scores["tracking/b/mota"]) == (1, 0.5)
    metric.process([unlabeled], [make_video(3)])
    assert metric.evaluate(1) == {}


@pytest.mark.parametrize("metric_type", [VideoTextMetric, ImageTextMetric])
@pytest.mark.parametrize("options", [dict(tasks=["speling"]), dict(rules="icdar")])
def test_invalid_option_fails_at_construction(metric_type, options):
    with pytest.raises(UsageError, match=f"{metric_type.__name__}.{next(iter(options))} must be"):
        metric_type(**options)
