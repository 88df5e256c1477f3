import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import (
    as_polygon,
    compute_signed_area,
    expand_polygon,
    get_enclosing_quad,
    get_text_angle,
    get_text_size,
    order_corners,
    rectangle,
    rotate_vertices,
    transform_points,
)


def make_rotated_box(length, height, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return transform_points(
        rectangle(0, 0, length, height), np.array([[cos, -sin, 200], [sin, cos, 200]])
    )


boxes = st.builds(make_rotated_box, st.floats(10, 300), st.floats(5, 50), st.floats(-0.7, 0.7))


def test_a_positive_angle_slopes_down_to_the_right():
    quad = as_polygon([0, 0, 30, 40, 22, 46, -8, 6])
    assert (*get_text_size(quad), get_text_angle(quad)) == pytest.approx((50, 10, np.arctan2(4, 3)))
    assert compute_signed_area(quad) == 500


@given(boxes, st.permutations(range(4)))
def test_corners_in_any_order_are_put_back(box, order):
    assert np.array_equal(order_corners(box[order]), box)
    assert get_enclosing_quad(box[order]) == pytest.approx(box, abs=0.02)


@given(boxes, st.integers(0, 3))
def test_a_turn_changes_the_direction_only(box, turns):
    assert (
        np.cos(
            get_text_angle(rotate_vertices(box, turns)) - get_text_angle(box) - turns * np.pi / 2
        )
        > 0.9999
    )
    assert Overlap([box], [rotate_vertices(box, turns)]).iou[0, 0] == pytest.approx(1)


@given(boxes, st.floats(-0.3, 0.5))
def test_growth_is_the_same_on_every_side(box, ratio):
    size = np.array(get_text_size(box))
    assert get_text_size(expand_polygon(box, ratio)) == pytest.approx(
        size + 2 * ratio * size.min(), abs=0.01
    )


def test_overlaps_by_hand():
    line, bow_tie = rectangle(3, 3, 3, 9), as_polygon([0, 0, 10, 10, 10, 0, 0, 10])
    overlap = Overlap([rectangle(0, 0, 10, 10)], [rectangle(5, 0, 25, 10), line, bow_tie])
    assert overlap.iou[0] == pytest.approx([0.2, 0, 0.5])
    assert overlap.iof_second[0] == pytest.approx([0.25, 0, 1])
    assert Overlap([], [line]).iou.shape == (0, 1)
