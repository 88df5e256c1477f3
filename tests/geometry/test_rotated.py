import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.geometry.polygons import get_bounds, get_text_angle, rectangle
from vtspot.geometry.rotated import boxes_to_polygons, polygon_to_box

boxes = st.tuples(
    st.floats(-50, 900),
    st.floats(-50, 900),
    st.floats(4, 300),
    st.floats(4, 80),
    st.floats(-3.1, 3.1),
).map(np.array)


def test_quarter_turn_clockwise_reads_downwards():
    [corners] = boxes_to_polygons(np.array([[10, 20, 8, 2, np.pi / 2]]))
    np.testing.assert_allclose(corners, [[11, 16], [11, 24], [9, 24], [9, 16]], atol=1e-6)


@given(boxes)
def test_box_round_trips_through_its_polygon(box):
    [corners] = boxes_to_polygons(box[None])
    assert get_text_angle(corners) == pytest.approx(box[4], abs=1e-3)
    np.testing.assert_allclose(polygon_to_box(corners), box, atol=1e-2)


@given(boxes)
def test_no_angle_gives_the_upright_bounds(box):
    [corners] = boxes_to_polygons(box[None])
    [upright] = boxes_to_polygons(polygon_to_box(corners, angle_limit=0)[None])
    np.testing.assert_allclose(upright, rectangle(*get_bounds(corners)), atol=1e-2)


@pytest.mark.parametrize(
    ("degrees", "expected"), [(44, (200, 40, 44)), (46, (40, 200, -44)), (90, (40, 200, 0))]
)
def test_steep_text_is_rotated_back_as_in_the_released_labels(degrees, expected):
    [corners] = boxes_to_polygons(np.array([[0, 0, 200, 40, np.radians(degrees)]]))
    _, _, width, height, angle = polygon_to_box(corners, angle_limit=np.pi / 4)
    assert (width, height, np.degrees(angle)) == pytest.approx(expected, abs=1e-3)


def test_upside_down_word_keeps_its_half_turn():
    box = polygon_to_box(np.float32([[80, 30], [10, 30], [10, 10], [80, 10]]))
    assert np.abs(box) == pytest.approx([45, 20, 70, 20, np.pi])
