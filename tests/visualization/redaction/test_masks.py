import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import RATE, make_span, render_image
from vtspot.errors import UsageError
from vtspot.geometry.polygons import as_polygon
from vtspot.structures import Frame, Track
from vtspot.visualization.redaction import MaskOptions, redact_frames

WHITE = np.full((180, 320, 3), 255, np.uint8)


def compute_masks(tracks, frame_count, **options):
    """Return whether each pixel is covered, (frame_count, H, W)."""
    frames = (Frame(index, index / RATE, (index + 1) / RATE, WHITE) for index in range(frame_count))
    redacted = redact_frames(frames, tracks, MaskOptions(**options))
    return np.array([frame.image[..., 0] == 0 for frame in redacted])


def make_track(boxes_by_frame, text="text"):
    spans = [make_span(i / RATE, (i + 1) / RATE, box) for i, box in boxes_by_frame.items()]
    return Track(1, text, spans=spans)


def is_covered(mask, box):
    left, top, right, bottom = np.maximum(np.round(box), 0).astype(int)
    return mask[top:bottom, left:right].all()


def test_mask_is_padded_in_space_and_time():
    track = Track(1, spans=[make_span(0.4, 0.8, (100, 50, 200, 70))])
    masks = compute_masks([track], 30, padding=0.5, time_padding=0.2)
    assert np.flatnonzero(masks.any(axis=(1, 2))).tolist() == list(range(5, 25))
    rows, columns = np.nonzero(masks[12])
    # Half of the 20 px height, and 2 px.
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (88, 38, 212, 82)
    assert WHITE.all()


def test_zero_time_padding_covers_only_the_tracks_frames():
    masks = compute_masks(
        [Track(1, spans=[make_span(0.4, 0.8, (9, 9, 99, 29))])], 30, time_padding=0
    )
    assert np.flatnonzero(masks.any(axis=(1, 2))).tolist() == list(range(10, 20))


@pytest.mark.parametrize("is_one_track", [True, False])
def test_gap_in_moving_text_is_bridged(is_one_track):
    boxes = {index: (10 + 6 * index, 50, 70 + 6 * index, 66) for index in range(36)}
    before, after = ({i: boxes[i] for i in indices} for indices in (range(8), range(28, 36)))
    tracks = [make_track(before | after)] if is_one_track else map(make_track, (before, after))
    masks = compute_masks(list(tracks), 36, time_padding=0)
    assert all(is_covered(masks[index], box) for index, box in boxes.items())


def test_characters_that_enter_between_two_detections_are_covered():
    # The text fills the row up to the right border, but is detected only in frames 0 and 30.
    boxes = {i: (260 - 4 * i, 50, 320 - 4 * (i % 30), 66) for i in range(31)}
    masks = compute_masks([make_track(boxes)], 31)
    assert all(is_covered(masks[i], (260 - 4 * i, 50, 320, 66)) for i in range(31))


def test_mask_leaves_the_border_after_the_whole_text_has_entered():
    boxes = {i: (260 - 4 * i, 50, 320 - 4 * i, 66) for i in range(31)}
    assert not compute_masks([make_track(boxes)], 31)[20:, :, 280:].any()


def test_long_absence_is_not_bridged():
    track = Track(1, spans=[make_span(0, 0.2, (9, 9, 99, 29)), make_span(2, 2.2, (9, 9, 99, 29))])
    assert not compute_masks([track], 55)[20:35].any()


@given(st.floats(-3, 3), st.floats(0.02, 0.035), st.booleans())
def test_masks_follow_an_approaching_plate_beyond_its_track(side, speed, is_reversed):
    """A pinhole camera, with the plate's size growing up to 6 times."""
    plate = np.array([side - 1, 0.5, side + 1, 0.9]) * 12
    boxes = [plate / (1 - speed * index) + [160, 20, 160, 20] for index in range(25)]
    boxes = boxes[::-1] if is_reversed else boxes
    masks = compute_masks([make_track({i: boxes[i] for i in range(4, 21)})], 25)
    assert all(map(is_covered, masks, boxes))


@pytest.mark.parametrize(
    "points",
    [
        [10, 10, 90, 10, 50, 40],
        [-50, -9, 40, -9, 40, 30, -50, 30],
        [20, 40, 50, 20, 80, 40, 80, 55, 50, 35, 20, 55],
        [30, 30] * 4,
    ],
)
@pytest.mark.parametrize("style", ["fill", "pixelate", "blur"])
def test_any_polygon_can_be_covered(points, style):
    track = make_track({0: (0, 0, 1, 1)})
    polygon = track.spans[0].polygon = as_polygon(points)
    outside = make_track({0: (-99, -99, -50, -80)})
    mask = compute_masks([track, outside], 1, style=style)[0]
    x, y = np.maximum(polygon, 0).astype(int).T
    assert mask[y, x].all() == (style == "fill")


@pytest.mark.parametrize("style", ["pixelate", "blur"])
def test_soft_styles_keep_no_strokes(style):
    image = render_image((320, 180), ("SECRET 1234", 160, 90, 32))
    track = make_track({0: (60, 74, 260, 106)})
    [frame] = redact_frames([Frame(0, 0, 0.04, image)], [track], MaskOptions(style))
    original, redacted = (np.diff(i[74:106, 60:260, 0].astype(int)) for i in (image, frame.image))
    assert np.abs(redacted).sum() < 0.02 * np.abs(original).sum()
    assert np.array_equal(frame.image[:50], image[:50])


@pytest.mark.parametrize("options", [dict(style="x"), dict(padding=-1), dict(time_padding=np.nan)])
def test_invalid_options_are_refused(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        MaskOptions(**options)
