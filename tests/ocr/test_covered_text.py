import numpy as np
import pytest

from vtspot.geometry.polygons import get_bounds, rectangle
from vtspot.ocr import CoveredTextRefiner
from vtspot.structures import TextInstances

WHOLE_ROW = (100, 202, 380, 228)


def refine_boxes(boxes, color=(0, 0, 0), left=160, top=198, bottom=232):
    """Return the refined boxes and the notes, for a 160 px cover in a 480 x 270 image."""
    image = np.full((270, 480, 3), 120, np.uint8)
    image[top:bottom, left : left + 160] = color
    image[208:222, 102:378:6] = 255  # The strokes of both lines.
    refiner = CoveredTextRefiner()
    instances = TextInstances([rectangle(*box) for box in boxes], np.ones(len(boxes)))
    polygons = refiner.refine_detections(None, image, instances).polygons
    return [tuple(get_bounds(polygon).round()) for polygon in polygons], refiner.get_notes()


def test_a_detection_is_clipped_to_the_cover():
    [(left, top, right, bottom)], [note] = refine_boxes([WHOLE_ROW])
    assert 160 <= left < 170 and 310 < right <= 320 and (top, bottom) == (202, 228)
    assert "left out" in note


def test_separately_detected_ends_are_dropped_and_other_text_is_kept():
    line, sign = (164, 202, 316, 228), (10, 202, 60, 228)
    ends = [(100, 202, 158, 228), (322, 202, 380, 228)]
    assert refine_boxes([line, *ends, sign])[0] == [line, sign]


@pytest.mark.parametrize(
    "cover",
    [dict(color=(200, 40, 160)), dict(top=0, bottom=270), dict(left=130)],
    ids=["word highlight", "pillar", "off centre"],
)
def test_other_shapes_behind_a_line_are_no_cover(cover):
    assert refine_boxes([WHOLE_ROW], **cover) == ([WHOLE_ROW], [])
