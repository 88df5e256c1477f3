import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtspot.geometry.polygons import compute_signed_area, get_bounds, get_text_angle, get_text_size
from vtspot.synthesis.fonts import Font, Fonts
from vtspot.synthesis.lettering import POLYGON_PADDING, bend_lettering, typeset
from vtspot.synthesis.paint import (
    alpha_composite,
    make_panel_mask,
    make_translation,
    paint_layers,
    warp_image,
)

FONT = Font()
words = st.lists(st.text("AWbgij7.", min_size=1, max_size=6), min_size=1, max_size=3)


def rasterize_polygons(lettering):
    mask = np.zeros_like(lettering.pixels)
    for word in lettering.words:
        cv2.fillPoly(mask, [word.polygon.round().astype(np.int32)], 1)
    return mask > 0


@given(words)
def test_polygon_pads_glyphs_by_a_fixed_distance(line):
    lettering = typeset([line], FONT, space=1)
    for word in lettering.words:
        left, top, right, bottom = get_bounds(word.polygon).astype(int)
        x, y, width, height = cv2.boundingRect(lettering.pixels[top:bottom, left:right])
        gaps = [x, y, right - left - x - width, bottom - top - y - height]
        assert gaps == [POLYGON_PADDING * 40] * 4
    assert not lettering.pixels[~rasterize_polygons(lettering)].any()


@given(words, st.floats(0.2, 2.2), st.sampled_from([-1, 1]))
def test_bent_polygons_contain_the_glyphs_and_are_clockwise(line, angle, side):
    straight = typeset([line], FONT)
    bent = bend_lettering(straight, side * angle)
    assert bent.pixels[rasterize_polygons(bent)].sum() > 0.995 * bent.pixels.sum()
    for before, after in zip(straight.words, bent.words):
        assert after.polygon.shape == (16, 2)
        assert compute_signed_area(after.polygon) > 0
        assert get_text_size(after.polygon)[1] == pytest.approx(
            get_text_size(before.polygon)[1], abs=0.01
        )


def test_positive_arc_angle_curves_downwards():
    first, last = bend_lettering(typeset([["HILL", "TOPS"]], FONT), 2).words
    assert get_text_angle(first.polygon) < -0.3 < 0.3 < get_text_angle(last.polygon)


def test_layers_composite_top_down_with_alpha():
    lettering = typeset([["H"]], FONT)
    layers = [(lettering.pixels, (0, 0, 250)), (make_panel_mask(lettering, 51), (100, 0, 0))]
    image = np.full((*lettering.pixels.shape, 3), (0, 200, 0), np.uint8)
    alpha_composite(image, paint_layers(lettering, layers).pixels)
    assert (image[lettering.pixels == 255] == (0, 0, 250)).all()
    assert (image[lettering.pixels == 0] == (20, 160, 0)).all()


def test_warping_agrees_with_polygon_coordinates():
    square = np.zeros((8, 8), np.uint8)
    square[2:4, 4:6] = 255  # Its center is at (5, 3).
    moments = cv2.moments(warp_image(square, make_translation(1, 0) @ np.diag([3, 3, 1]), (24, 24)))
    center = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert center == pytest.approx((16, 9), abs=0.02)


def test_fonts_report_missing_glyphs_and_skip_corrupt_files(tmp_path):
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    assert len(Fonts([tmp_path / "broken.ttf"]).fonts) == 1
    assert FONT.has_glyphs("Ab 1") and FONT.has_lower_case
    assert not FONT.has_glyphs("A中")
