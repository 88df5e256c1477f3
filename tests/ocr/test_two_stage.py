"""The steps of the two-stage spotter, on inputs small enough to work out by hand."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import render_image
from vtspot.apis import VideoTextInferencer
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import from_sides, get_text_size, rectangle, rotate_vertices
from vtspot.ocr import InferenceRequest, RecognitionResult, Region, TwoStageSpotter
from vtspot.ocr.crops import crop_polygon
from vtspot.ocr.db_postprocessing import extract_polygons
from vtspot.ocr.mosaic import STRIDE, pack_tiles
from vtspot.structures import TextInstances


def test_kernel_is_expanded_by_its_area_over_its_perimeter():
    probability = np.zeros((60, 200), np.float32)
    probability[20:31, 50:141], probability[45:55, 10:60] = 0.9, 0.3
    [polygon], [score] = extract_polygons(probability, 0.2, 0.5, unclip=2)
    assert polygon == pytest.approx(rectangle(50 - 9, 20 - 9, 141 + 9, 31 + 9), abs=0.01)
    assert score == pytest.approx(0.9)


def test_a_kernel_within_a_ring_is_extracted_separately_from_it():
    probability = np.zeros((200, 200), np.float32)
    cv2.circle(probability, (100, 100), 80, 0.6, 10)
    probability[95:105, 70:130] = 0.9
    assert sorted(extract_polygons(probability, 0.2, 0.5, unclip=1)[1]) == pytest.approx([0.6, 0.9])


@pytest.mark.parametrize(("first", "last"), [(200, 340), (20, 160), (245, 295), (170, 370)])
def test_an_arc_gets_a_curved_polygon(first, last):
    probability = np.zeros((300, 300), np.float32)
    cv2.ellipse(probability, (150, 150), (100, 100), 0, first, last, 1, 10)
    [polygon], _ = extract_polygons(probability, 0.2, 0.5, unclip=1.5)
    top, bottom = np.hypot(*(polygon - 150).T).reshape(2, -1)
    assert np.abs(np.abs(top - 100) - 13).max() < 4 and np.abs(top + bottom[::-1] - 200).max() < 5
    assert polygon[0, 0] < 150 and (top.mean() > 100) == (last > 180)


@given(st.integers(0, 3))
def test_a_crop_has_the_exact_pixels_in_reading_direction(turns):
    image = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
    crop = crop_polygon(image, rotate_vertices(rectangle(10, 5, 50, 25), turns))
    assert np.array_equal(crop, np.rot90(image[5:25, 10:50], turns))


def test_a_ring_is_straightened_into_stripes():
    image = np.zeros((300, 300), np.uint8)
    cv2.circle(image, (150, 150), 110, 255, 20)
    arc = np.linspace(-2.6, -0.5, 12)
    polygon = from_sides(*(150 + r * np.c_[np.cos(arc), np.sin(arc)] for r in (120, 80)))
    strip = crop_polygon(image, polygon)
    assert strip.shape[0] == 40 and strip[3:17].min() == 255 and strip[24:].max() == 0


@given(st.lists(st.tuples(st.integers(1, 90), st.integers(1, 300)), min_size=1, max_size=12))
def test_packed_tiles_are_intact_and_disjoint(sizes):
    tiles = [np.full((*size, 3), index, np.uint8) for index, size in enumerate(sizes)]
    mosaic, corners = pack_tiles(tiles)
    boxes = [rectangle(x, y, x + w, y + h) for (x, y), (h, w) in zip(corners, sizes)]
    assert mosaic.shape[0] % STRIDE == mosaic.shape[1] % STRIDE == 0
    assert np.count_nonzero(Overlap(boxes, boxes).intersection) == len(boxes)
    for tile, (x, y), (h, w) in zip(tiles, corners, sizes):
        assert np.array_equal(mosaic[y : y + h, x : x + w], tile)


def test_mosaics_of_small_tiles_come_in_few_shapes():
    rng = np.random.default_rng(0)
    sizes = (rng.integers(16, (80, 300), (rng.integers(1, 12), 2)) for _ in range(150))
    shapes = {pack_tiles([np.zeros((*one, 3), np.uint8) for one in own])[0].shape for own in sizes}
    assert len(shapes) < 40


def test_right_to_left_text_comes_out_in_logical_order():
    detections = TextInstances([rectangle(0, 0, 120, 20)], np.ones(1))
    visual_order = "25 " + "شارع"[::-1]
    spotter = TwoStageSpotter(
        dict(type=lambda: lambda image: detections),
        dict(type=lambda: lambda crops: [RecognitionResult(visual_order, 1.0) for _ in crops]),
    )
    image = np.zeros((20, 120, 3), np.uint8)
    assert spotter.spot_image(image, "line").texts == ["شارع 25"]
    assert spotter.spot_image(image, "word").texts == ["25", "شارع"]


@pytest.mark.parametrize(("height", "expected_height"), [(6, 7.2), (20, 20), (100, 84)])
def test_a_polygon_is_shrunk_by_slack_less_rim_and_cropped_whole(height, expected_height):
    crops = []
    spotter = TwoStageSpotter(
        dict(
            type=lambda: (
                lambda image: TextInstances([rectangle(20, 20, 220, 20 + height)], np.ones(1))
            )
        ),
        dict(
            type=lambda: (
                lambda batch: [crops.append(crop) or RecognitionResult("a", 1) for crop in batch]
            )
        ),
        slack=0.1,
        rim=2,
        refiners=[],
    )
    [polygon] = spotter(np.zeros((160, 240, 3), np.uint8)).polygons
    assert get_text_size(polygon)[1] == pytest.approx(expected_height, abs=0.01)
    assert crops[-1].shape == (height, 200, 3)


@pytest.fixture(scope="module")
def spotter(ppocr_weights):
    return VideoTextInferencer("ppocr", ppocr_weights).spotter.spotter


def test_known_text_is_not_recognized_again(spotter):
    image = render_image((320, 120), ("Harbour", 160, 30, 24), ("Station", 160, 90, 24))
    known = spotter(image)[:1]
    request = InferenceRequest(full_frame=True, known_polygons=known.polygons)
    assert (known.texts, spotter.spot_regions(image, request, "line").texts) == (
        ["Harbour"],
        ["Station"],
    )


def test_line_that_runs_out_of_its_region_is_detected_whole(spotter):
    image = render_image((640, 360), ("The night train leaves at seven", 320, 300, 24))
    request = InferenceRequest(regions=[Region(270, 280, 380, 320)])
    assert spotter.spot_regions(image, request, "line").texts == ["The night train leaves at seven"]


def test_requested_polygon_is_recognized_without_detection(spotter):
    request = InferenceRequest(polygons={7: rectangle(110, 15, 210, 45)})
    instances = spotter.spot_regions(
        render_image((320, 60), ("Harbour", 160, 30, 24)), request, "line"
    )
    assert (instances.texts, instances.scores.tolist()) == (["Harbour"], [0])


def test_small_image_is_upscaled_for_detection(spotter):
    assert spotter(render_image((160, 90), ("See you at noon", 80, 78, 9))).texts == [
        "See you at noon"
    ]
