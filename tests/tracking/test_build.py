"""Trackers and their parts as config nodes."""

import re
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.footage import make_track, render_image
from vtspot.apis import VideoTextInferencer
from vtspot.errors import UsageError
from vtspot.geometry.polygons import rectangle
from vtspot.ocr import ImageSpotter
from vtspot.registry import SPOTTERS
from vtspot.structures import Frame, Span, TextInstances, Track
from vtspot.tracking import VideoSpotter
from vtspot.tracking.build import as_video_spotter, is_light


class ScriptedSpotter(ImageSpotter):
    """Returns the next frame's (text, left, score) triples on each call."""

    def __init__(self, frames):
        self.frames = iter(frames)

    def detect(self, image):
        rows = next(self.frames)
        polygons = [rectangle(left, 20, left + 100, 40) for _, left, _ in rows]
        scores = np.array([score for *_, score in rows])
        return TextInstances(polygons, scores, [text for text, *_ in rows], scores)


class BrightSpotter(ImageSpotter):
    """Returns the box of all bright pixels."""

    def detect(self, image):
        x, y, width, height = cv2.boundingRect(cv2.inRange(image[..., 0], 200, 255))
        box = TextInstances([rectangle(x, y, x + width, y + height)], np.ones(1), ["Exit"])
        return box if width else box[:0]


class WordSpotter(VideoSpotter):
    """Tracks by itself: one word, which has one id in all frames."""

    def reset(self):
        self.track = Track(1, "word", 0.9)

    def update(self, frame):
        polygon = rectangle(0, 0, 50, 20) + int(frame.image[0, 0, 0])
        self.track.extend(Span(frame.index, frame.index, polygon, frame.start, frame.end))
        return []

    def finish(self):
        return [self.track]


def build_frames(images):
    return [Frame(i, i / 25, (i + 1) / 25, image) for i, image in enumerate(images)]


def list_frames(tracks):
    return sorted((one.text, [index for index, _ in one.frames()]) for one in tracks)


DETECTIONS = [
    [("left", 0, 0.9)],
    [("left", 10, 0.9), ("?", 300, 0.1)],
    [("right", 20, 0.9)],
    [("right", 90, 0.9)],
    [],
    [("right", 90, 0.9)],
]


@pytest.mark.parametrize(
    ("tracking", "expected"),
    [
        (dict(type="IoUTracker"), [("left", [0, 1, 2]), ("right", [3]), ("right", [5])]),
        (dict(type="IoUTracker", max_gap=0.1), [("left", [0, 1, 2]), ("right", [3, 5])]),
        (dict(type="TranscriptionTracker"), [("left", [0, 1]), ("right", [2, 3]), ("right", [5])]),
    ],
)
def test_plain_tracker_gives_one_box_for_each_detection(tracking, expected):
    tracker = as_video_spotter(ScriptedSpotter(DETECTIONS), tracking)
    tracks = tracker(build_frames(np.zeros((6, 60, 400, 3), np.uint8)))
    assert list_frames(tracks) == [("?", [1]), *expected]


@pytest.mark.parametrize(
    ("tracking", "frames"),
    [
        (dict(), range(3, 17)),
        (dict(scheduler=dict(max_drift=0.5), transcriber=dict(switch_cost=4)), range(3, 17)),
        (dict(scheduler=dict(type="EveryFrameScheduler"), motion_model=None), range(3, 17)),
        (dict(motion_model=None), range(5, 25)),
    ],
)
def test_scheduler_and_motion_model_are_config_nodes(tracking, frames):
    images = [render_image((200, 80), *[("Exit", 100, 40, 30)] * (3 <= i < 17)) for i in range(30)]
    tracks = as_video_spotter(BrightSpotter(), tracking)(build_frames(images))
    assert list_frames(tracks) == [("Exit", list(frames))]


@pytest.mark.parametrize("tracker_type", ["TrackingSpotter", "IoUTracker"])
def test_active_track_has_the_id_of_the_finished_one(tracker_type):
    tracker = as_video_spotter(BrightSpotter(), dict(type=tracker_type))
    for frame in build_frames(
        render_image((200, 80), ("Exit", 60 + 3 * i, 40, 30)) for i in range(8)
    ):
        assert tracker.update(frame) == []
    [active], [finished] = tracker.get_active_tracks(), tracker.finish()
    assert (active.id, active.text, active.start, active.end) == (finished.id, "Exit", 0, 8 / 25)
    assert active.spans[0].polygon == pytest.approx(finished.spans[-1].polygon, abs=0.5)


@pytest.mark.parametrize(
    ("tracking", "message"),
    [
        (dict(type="IouTracker"), "unknown type 'IouTracker'; the nearest known are IoUTracker"),
        (dict(costs=[dict(type="IoUcost")]), "the nearest known are IoUCost"),
        (dict(scheduler=dict(type="AdaptiveSchedular")), "known are AdaptiveScheduler"),
        (dict(costs=[dict(weight=2)]), "keys weight has no type"),
        (dict(costs=[]), "tracking.costs is empty"),
        (dict(type="IoUCost"), "IoUCost, which is not a tracker"),
        (dict(min_scor=0.5), "TrackingSpotter.*'min_scor'"),
    ],
)
def test_config_error_names_the_cause_without_torch(tracking, message, monkeypatch):
    monkeypatch.setattr(SPOTTERS.fallback, "get", lambda key: __import__("absent_torch"))
    with pytest.raises(UsageError, match=message):
        as_video_spotter(BrightSpotter(), tracking)


def test_misspelt_model_type_is_not_taken_for_a_torch_model(monkeypatch):
    monkeypatch.setattr(SPOTTERS.fallback, "get", lambda key: __import__("absent_torch"))
    assert not is_light(dict(type="TransDETR"))
    with pytest.raises(UsageError, match="the nearest known are TwoStageSpotter"):
        is_light(dict(type="TwoStageSpoter"))


def test_video_spotter_runs_per_frame_for_a_tracker_and_refuses_other_keys():
    frames = build_frames(np.full((9, 9, 3), offset, np.uint8) for offset in (0, 1, 90))
    assert list_frames(as_video_spotter(WordSpotter())(frames)) == [("word", [0, 1, 2])]
    tracker = as_video_spotter(WordSpotter(), dict(type="IoUTracker"))
    assert list_frames(tracker(frames)) == [("word", [0, 1]), ("word", [2])]
    with pytest.raises(UsageError, match=r"WordSpotter tracks by itself.*tracking\.max_gap"):
        as_video_spotter(WordSpotter(), dict(max_gap=2))


def test_word_tracks_are_joined_into_lines(monkeypatch):
    words = [make_track("Road", 0.08, 0.2, (190, 50)), make_track("Mill", 0, 0.2, (100, 50))]
    monkeypatch.setattr(WordSpotter, "finish", lambda self: words)
    frames = build_frames(np.zeros((5, 1, 1, 3)))
    [line] = as_video_spotter(WordSpotter(), dict(level="line"))(frames)
    assert (line.text, line.start, line.end) == ("Mill Road", 0, 0.2)


def test_documented_tracker_runs_from_outside_the_package(ppocr_weights, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(SPOTTERS, "_module_dict", dict(SPOTTERS.module_dict))
    inferencer = VideoTextInferencer(tmp_path / "my_config.py", ppocr_weights)
    del sys.modules["my_tracker"]
    images = [render_image((256, 96), ("Library", 70 + 90 * (i % 2), 48, 30)) for i in range(3)]
    assert list_frames(inferencer(images).tracks) == [("Library", [0, 1, 2])]
