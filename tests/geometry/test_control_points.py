import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.geometry.control_points import canonicalize_polygon, from_bezier, to_bezier, to_vertices
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import as_polygon, from_sides, rectangle, rotate_vertices

WORD = rectangle(0, 0, 70, 10)


def make_arch(above, below, half_angle=0.7):
    """A word along the top of a circle, with so many vertices on each side."""

    def make_side(radius, count):
        angles = np.linspace(-half_angle, half_angle, count)
        return radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)

    return as_polygon(np.concatenate([make_side(100, above), make_side(80, below)[::-1]]))


def test_quadrilateral_is_divided_evenly():
    steps = np.arange(0.0, 71, 10)
    expected = from_sides(np.c_[steps, np.zeros(8)], np.c_[steps, np.full(8, 10)])
    np.testing.assert_allclose(to_vertices(WORD, 16), expected, atol=1e-4)
    np.testing.assert_allclose(to_bezier(WORD)[:4, 0], [0, 70 / 3, 140 / 3, 70], atol=1e-3)


def test_curve_is_sampled_by_bernstein_polynomials():
    top = np.array([[0, 8], [8, 0], [16, 0], [24, 8]])
    sampled = from_bezier(from_sides(top, top + np.array([0, 4])), samples=3)
    np.testing.assert_allclose(sampled, [[0, 8], [12, 2], [24, 8], [24, 12], [12, 6], [0, 12]])


@pytest.mark.parametrize(
    "polygon", [WORD, make_arch(8, 8), to_vertices(rectangle(0, 0, 7, 40), 16)]
)
def test_polygon_in_order_keeps_its_direction_even_upside_down(polygon):
    for ordered in polygon, rotate_vertices(polygon, 2):
        np.testing.assert_array_equal(canonicalize_polygon(ordered), ordered)


@pytest.mark.parametrize("polygon", [WORD, make_arch(4, 4)])
def test_anticlockwise_polygons_are_reversed(polygon):
    for reversed_ in polygon[::-1], np.roll(polygon[::-1], 1, axis=0):
        np.testing.assert_array_equal(canonicalize_polygon(reversed_), polygon)


@given(st.integers(3, 9), st.integers(3, 9), st.floats(0.4, 0.9), st.integers(0, 17), st.booleans())
def test_any_polygon_is_split_at_the_ends_of_its_text(above, below, bend, start, backwards):
    polygon = make_arch(above, below, bend)
    shuffled = np.roll(polygon, start, axis=0)[:: -1 if backwards else 1]
    corners = polygon[[0, above - 1, above, -1]]
    for points in to_vertices(shuffled, 16), from_bezier(to_bezier(shuffled), samples=8):
        ends = points[[0, 7, 8, 15]]
        # Equally many vertices on both sides, started at the bottom, mean upside-down text.
        assert np.allclose(ends, corners, atol=1e-3) or (
            above == below and np.allclose(ends, rotate_vertices(corners, 2), atol=1e-3)
        )
        assert Overlap([points], [polygon]).iou[0, 0] > 0.75  # A cubic rounds a lone bend.


@pytest.mark.parametrize("points", [[[0, 0], [9, 0], [4, 3]], [[5, 5]] * 4, [[5, 5]] * 7])
def test_degenerate_polygons_give_finite_points(points):
    assert np.isfinite(to_vertices(as_polygon(points), 16)).all()
    assert np.isfinite(to_bezier(as_polygon(points))).all()
