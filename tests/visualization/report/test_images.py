import cv2
import numpy as np
import pytest

from tests.footage import RATE, make_result, make_span, make_track
from vtspot.structures import Frame, SourceInfo, Track
from vtspot.visualization.report.images import MAX_KEYFRAME_COUNT, ReportImages, select_frame
from vtspot.visualization.report.ticker import TickerScanner, needs_stitching


@pytest.mark.parametrize(("text", "speed"), [("news", 3), ("news", 11), ("חדשות", -4)])
def test_ticker_segments_reassemble_the_text(text, speed):
    text_image = np.random.default_rng(0).integers(0, 255, (4, 150, 1), np.uint8).repeat(3, axis=2)
    text_image = cv2.resize(text_image, (600, 16))
    strip = np.pad(text_image, ((2, 2), (200, 200), (0, 0)))
    offsets = range(20, 780, abs(speed))[:: np.sign(speed)]
    spans = [
        make_span(index / RATE, (index + 1) / RATE, (max(0, 200 - x), 2, min(200, 800 - x), 18))
        for index, x in enumerate(offsets)
    ]
    scanner = TickerScanner(Track(1, text, spans=spans, kind="ticker"), 200, 20)
    for index, offset in enumerate(offsets):
        scanner.update(Frame(index, index / RATE, (index + 1) / RATE, strip[:, offset:][:, :200]))

    segments = scanner.get_segments()
    images = [segment.image for segment in segments][:: np.sign(speed)]
    np.testing.assert_array_equal(np.hstack(images), text_image)
    np.testing.assert_array_equal(scanner.stitch_segments(), text_image)
    lengths = np.cumsum([segment.image.shape[1] for segment in segments])
    assert [segment.position for segment in segments] == pytest.approx(lengths / 600)
    assert [s.time for s in segments] == sorted(s.time for s in segments)


@pytest.mark.parametrize(
    ("width", "velocity", "expected"),
    [(320, (-4, 0), True), (100, (-4, 0), False), (320, (0, 0), False), (320, (-4, 2), False)],
)
def test_scene_text_is_stitched_if_it_scrolls_along_a_full_row(width, velocity, expected):
    boxes = [np.add((0, 50, width, 66), np.tile(velocity, 2) * index) for index in range(20)]
    spans = [make_span(i / RATE, (i + 1) / RATE, box) for i, box in enumerate(boxes)]
    assert needs_stitching(Track(1, "text", spans=spans, kind="scene"), 320) == expected


def test_a_frame_with_the_whole_text_replaces_a_best_frame_that_cuts_it():
    sign = make_track("Exit", 0, 2, (200, 90), 20, velocity=(-100, 0))
    source = SourceInfo(width=320, height=180)
    sign.best_frame = 10
    assert select_frame(sign, source) == 10
    sign.best_frame = 49
    assert sign.at(select_frame(sign, source)).polygon.min() > 0


def test_keyframes_are_bounded_and_cover_the_whole_video():
    tracks = [make_track("a", i / RATE, (i + 1) / RATE, (8, 8), 8) for i in range(500)]
    image = np.zeros((16, 16, 3), np.uint8)
    images = ReportImages()
    frames = (Frame(i, i / RATE, (i + 1) / RATE, image) for i in range(500))
    images.collect(make_result(*tracks, size=(16, 16), duration=20), frames)
    assert len(images.crops) == 500
    assert MAX_KEYFRAME_COUNT / 2 < len(images.keyframes) <= MAX_KEYFRAME_COUNT
    assert np.diff([0, *(keyframe["time"] for keyframe in images.keyframes), 20]).max() < 0.33
