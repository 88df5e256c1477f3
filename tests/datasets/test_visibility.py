import numpy as np

from vtspot.datasets.transforms import ClipOcclusion, FilterWords, LoadClip, PseudoClip
from vtspot.datasets.transforms.frames import get_polygons
from vtspot.geometry.polygons import get_bounds, rectangle


def load_frame(boxes, side=100):
    instances = [{"polygon": rectangle(*box), "text": text} for text, box in boxes.items()]
    image = np.zeros((side, side, 3), np.uint8)
    return LoadClip(False)({"img": image, "img_shape": (side, side), "instances": instances})


def test_words_outside_are_dropped_and_cut_or_small_ones_ignored():
    boxes = {
        "whole": (10, 10, 60, 30),
        "outside": (110, 10, 160, 30),
        "cut": (80, 40, 120, 60),
        "small": (10, 70, 40, 74),
    }
    frame = FilterWords()(load_frame(boxes))
    assert frame["gt_texts"] == ["whole", "cut", "small"]
    assert frame["gt_ignored"].tolist() == [False, True, True]
    assert frame["gt_instances_ids"].tolist() == [0, 2, 3]
    assert FilterWords()(load_frame({}))["gt_texts"] == []


def test_occlusion_labels_agree_with_the_occluded_pixels():
    np.random.seed(0)
    corners = [(x, y) for x in range(0, 200, 40) for y in range(0, 200, 40)]
    boxes = {f"{x},{y}": (x, y, x + 30, y + 30) for x, y in corners}
    states = set()
    for _ in range(5):
        clip = PseudoClip(3, max_shift=0)(load_frame(boxes, 200))
        for frame in ClipOcclusion(prob=1, radii=(30, 60))(clip)["frames"]:
            ignored = dict(zip(frame["gt_texts"], frame["gt_ignored"].tolist(), strict=True))
            assert [tuple(get_bounds(p)) for p in get_polygons(frame)] == [
                boxes[t] for t in ignored
            ]
            for text, (left, top, right, bottom) in boxes.items():
                ratio = frame["img"][top:bottom, left:right].any(axis=2).mean()
                low, high = {False: (0, 0.15), True: (0.15, 0.75), None: (0.75, 1)}[
                    ignored.get(text)
                ]
                assert low - 0.06 <= ratio <= high + 0.06
                states.add(ignored.get(text))
    assert states == {False, True, None}
