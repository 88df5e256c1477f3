"""Each word is painted in a colour of its own, so the pixels say where its polygon must be."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from vtspot.datasets.transforms import (
    ClipColorJitter,
    ClipCrop,
    ClipFlip,
    ClipResize,
    ClipRotate,
    LoadClip,
    PackClipInputs,
    PseudoClip,
)
from vtspot.datasets.transforms.frames import crop_frame, get_polygons, set_polygons
from vtspot.errors import InputError
from vtspot.geometry.polygons import compute_signed_area, from_sides, get_sides, rectangle

WIDTH, HEIGHT, CELL = 240, 160, 80


def make_word_polygon(cell, points_per_side, drift):
    """A tilted band in one of six cells. No two bands touch."""
    corner = np.array(divmod(cell, 2)) * CELL + drift
    top = np.linspace([10, 18], [62, 26], points_per_side) + corner
    return from_sides(top, top + np.array([0, 30]))


def make_frame(words):
    """`words` maps ids to polygons. Odd ids are ignored. A word's first half is brighter."""
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for word, polygon in words.items():
        top, bottom = get_sides(polygon)
        start = np.array([top[0], top.mean(0), bottom.mean(0), bottom[0]])
        for area, red in ((polygon, 100), (start, 200)):
            cv2.fillPoly(image, [np.round(area).astype(np.int32)], (40 * word + 40, 0, red))
    frame = dict(
        img=image,
        img_path="a.jpg",
        img_shape=(HEIGHT, WIDTH),
        ori_shape=(HEIGHT, WIDTH),
        scale_factor=(1.0, 1.0),
        flip=False,
        flip_direction=None,
        gt_instances_ids=np.array(list(words), np.int64),
        gt_texts=[f"word{word}" for word in words],
        gt_ignored=np.array([word % 2 == 1 for word in words], bool),
        gt_bboxes_labels=np.zeros(len(words), np.int64),
    )
    set_polygons(frame, list(words.values()))
    return frame


def count_vertex_pairs(word):
    return 2 + word % 3 * 3


@st.composite
def clips(draw):
    visible = draw(st.lists(st.lists(st.integers(0, 5), unique=True), min_size=1, max_size=3))
    frames = [
        make_frame(
            {word: make_word_polygon(word, count_vertex_pairs(word), 3 * step) for word in words}
        )
        for step, words in enumerate(visible)
    ]
    return {"frames": frames}


transforms = st.sampled_from(
    [
        ClipResize([120, 200, 333], max_size=400),
        ClipCrop((0.3, 1.0)),
        ClipCrop((60, 150), keep_whole=False),
        ClipFlip(prob=1),
        ClipRotate(180),
    ]
)
seeds = st.integers(0, 2**31)


def assert_annotations_match_pixels(frame):
    height, width = frame["img"].shape[:2]
    assert frame["img_shape"] == (height, width)
    columns = [frame[key] for key in ("gt_instances_ids", "gt_texts", "gt_ignored", "gt_bboxes")]
    for polygon, word, text, ignored, box in zip(get_polygons(frame), *columns, strict=True):
        assert text == f"word{word}"
        assert ignored or word % 2 == 0
        assert len(polygon) == 2 * count_vertex_pairs(word)
        assert compute_signed_area(polygon) > 0
        np.testing.assert_allclose(box, [*polygon.min(0), *polygon.max(0)])
        if ignored:
            continue
        shape = shapely.Polygon(polygon)
        assert shape.intersection(shapely.box(0, 0, width, height)).area > 0.9 * shape.area
        top, bottom = get_sides(polygon)
        start, end = (top[0] + bottom[0]) / 2, (top[-1] + bottom[-1]) / 2
        reds = (100, 200) if frame["flip"] else (200, 100)
        for fraction, red in zip((0.25, 0.75), reds):
            x, y = (start + fraction * (end - start)).astype(int)
            assert frame["img"][y, x].tolist() == [40 * word + 40, 0, red]


@given(clips(), st.lists(transforms, min_size=1, max_size=4), seeds)
def test_annotations_stay_aligned_with_pixels_through_any_chain(clip, chain, seed):
    np.random.seed(seed)
    for transform in chain:
        clip = transform(clip)
    assert len({frame["img_shape"] for frame in clip["frames"]}) == 1
    for frame in clip["frames"]:
        assert_annotations_match_pixels(frame)


@given(clips(), transforms | st.just(ClipColorJitter()), seeds)
def test_all_frames_share_random_parameters(clip, transform, seed):
    source_frame = clip["frames"][0]
    np.random.seed(seed)
    first, second = transform({"frames": [dict(source_frame), dict(source_frame)]})["frames"]
    np.testing.assert_array_equal(first["img"], second["img"])
    np.testing.assert_array_equal(first["gt_bboxes"], second["gt_bboxes"])


@given(clips(), seeds)
def test_expanding_crop_cuts_no_word_and_keeps_one(clip, seed):
    np.random.seed(seed)
    had_words = any((~frame["gt_ignored"]).any() for frame in clip["frames"])
    frames = ClipCrop((0.1, 0.5))(clip)["frames"]
    for frame in frames:
        np.testing.assert_array_equal(frame["gt_ignored"], frame["gt_instances_ids"] % 2 == 1)
    assert any((~frame["gt_ignored"]).any() for frame in frames) == had_words


@given(clips(), st.integers(1, 9), seeds)
def test_pseudo_clip_moves_its_words_with_the_pixels(clip, length, seed):
    np.random.seed(seed)
    source_frame = clip["frames"][0]
    frames = PseudoClip(length)(source_frame)["frames"]
    assert [frame["img_shape"] for frame in frames] == [(HEIGHT, WIDTH)] * length
    assert any(np.array_equal(frames[end]["img"], source_frame["img"]) for end in (0, -1))
    for frame in frames:
        assert_annotations_match_pixels(frame)


def test_pseudo_clip_drifts_one_way():
    np.random.seed(0)
    frames = PseudoClip(4)(make_frame({2: make_word_polygon(2, 2, 20)}))["frames"]
    steps = np.diff([frame["gt_bboxes"][0, 2] - frame["gt_bboxes"][0, 0] for frame in frames])
    assert (steps > 0).all() or (steps < 0).all()


def test_crop_drops_words_outside_and_ignores_those_it_cuts():
    inside, cut, outside = (rectangle(left, 10, left + 30, 30) for left in (20, 80, 150))
    off_the_image = rectangle(20, -20, 50, 8)
    frame = make_frame({0: outside, 2: cut, 4: inside, 6: off_the_image})
    crop_frame(frame, 10, 0, 100, 100)
    assert frame["gt_texts"] == ["word2", "word4", "word6"]
    assert frame["gt_ignored"].tolist() == [True, False, False]
    assert frame["gt_bboxes"][:2].tolist() == [[70, 10, 100, 30], [10, 10, 40, 30]]


def test_flip_starts_from_the_top_left_as_seen():
    frame = ClipFlip(prob=1)(make_frame({0: np.float32([[10, 20], [50, 25], [50, 45], [10, 40]])}))
    assert frame["gt_polygons"][0].tolist() == [190, 25, 230, 20, 230, 40, 190, 45]


def test_rotation_keeps_pixels_and_polygons_together_to_a_tenth_of_a_pixel():
    frame = make_frame({0: rectangle(40, 60, 50, 70)})
    frame["img"] = np.zeros_like(frame["img"])
    frame["img"][60:70, 40:50] = 255
    np.random.seed(4)
    frame = ClipRotate(180)(frame)
    moments = cv2.moments(frame["img"][..., 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    np.testing.assert_allclose(get_polygons(frame)[0].mean(0), centre, atol=0.1)


@pytest.mark.parametrize(("max_size", "shape"), [(1333, (320, 480)), (360, (240, 360))])
def test_resize_obeys_both_limits_before_annotations_are_loaded(max_size, shape):
    frame = ClipResize([320], max_size)(dict(img=np.zeros((HEIGHT, WIDTH, 3), np.uint8)))
    assert frame["img_shape"] == shape
    assert frame["scale_factor"] == (shape[1] / WIDTH, shape[0] / HEIGHT)


def test_hue_and_saturation_do_not_change_gray():
    image = np.uint8([[[90, 90, 90], [200, 30, 30]]])
    np.random.seed(0)
    gray, blue = ClipColorJitter(0, 0, 0.5, 0.2)(dict(img=image))["img"][0]
    assert gray.tolist() == [90, 90, 90]
    assert blue.tolist() != [200, 30, 30]


def test_packing_keeps_empty_frames_and_ids():
    frames = [
        make_frame({4: make_word_polygon(4, 2, 0), 1: make_word_polygon(1, 5, 0)}),
        make_frame({}),
    ]
    packed = PackClipInputs()({"frames": frames})
    assert packed["inputs"].shape == (2, 3, HEIGHT, WIDTH)
    first, second = (packed["data_samples"][step].gt_instances for step in range(2))
    assert (first.instances_ids.tolist(), first.texts) == ([4, 1], ["word4", "word1"])
    assert first.ignored.tolist() == [False, True]
    assert len(second) == 0


@pytest.mark.parametrize("content", [None, b"", b"not pixels"])
def test_unreadable_image_is_named(tmp_path, content):
    path = tmp_path / "broken.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"broken\.jpg"):
        LoadClip()(dict(img_path=str(path), instances=[]))
