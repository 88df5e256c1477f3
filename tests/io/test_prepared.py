import json

import cv2
import numpy as np
import pytest

from tests.annotation_files import describe_tracks, make_track, make_video
from vtspot.errors import InputError
from vtspot.geometry.polygons import rectangle
from vtspot.io.annotations import make_image_annotation
from vtspot.io.prepared import load_prepared, write_stills, write_video

GROUND_TRUTH = make_video(
    make_track(3, "Zoë", (1, 2, 30, 12), 0, 1),
    make_track(4, "###", (0, 0, 5, 5), 2, 2, ignored=True),
)


def make_frames(count):
    return (np.full((16, 32, 3), 50 * index, np.uint8) for index in range(count))


def test_video_round_trip(tmp_path):
    write_video(tmp_path, "a.b", GROUND_TRUTH, make_frames(3))
    [sample] = load_prepared(tmp_path)
    assert (sample.name, describe_tracks(sample.truth)) == ("a.b", describe_tracks(GROUND_TRUTH))
    assert (sample.truth.source.width, sample.truth.source.height) == (32, 16)
    assert [cv2.imread(str(path)).mean() for path in sample.frames] == [0, 50, 100]


def test_a_failed_rewrite_keeps_the_old_video_and_a_shorter_one_no_old_frames(tmp_path):
    def yield_then_interrupt():
        yield from make_frames(1)
        raise KeyboardInterrupt

    write_video(tmp_path, "a", GROUND_TRUTH, make_frames(3))
    with pytest.raises(KeyboardInterrupt):
        write_video(tmp_path, "a", GROUND_TRUTH, yield_then_interrupt())
    assert len(load_prepared(tmp_path)[0].frames) == 3
    write_video(tmp_path, "a", GROUND_TRUTH, make_frames(1))
    assert sorted(path.name for path in (tmp_path / "videos").rglob("*")) == [
        "000000.jpg",
        "a",
        "a.json",
    ]
    assert list(load_prepared(tmp_path)[0].truth.by_frame()) == [0]


def test_images_are_in_mmocrs_format(tmp_path):
    gt = make_image_annotation([rectangle(1, 2, 30, 12)] * 2, ["Zoë", ""], [False, True])
    [image] = make_frames(1)
    write_stills(
        tmp_path,
        [
            ("a.png", gt, image),
            ("b.jpg", make_image_annotation([], []), cv2.imencode(".jpg", image)[1].tobytes()),
        ],
    )
    first = json.loads((tmp_path / "annotations.json").read_text())["data_list"][0]
    assert (first["img_path"], first["width"], first["height"]) == ("images/a.png", 32, 16)
    assert first["instances"][0] == {
        "polygon": [1, 2, 30, 2, 30, 12, 1, 12],
        "bbox": [1, 2, 30, 12],
        "bbox_label": 0,
        "text": "Zoë",
        "ignore": False,
    }
    samples = load_prepared(tmp_path)
    assert [sample.frames for sample in samples] == [
        [tmp_path / "images" / n] for n in ("a.png", "b.jpg")
    ]
    assert describe_tracks(samples[0].truth) == describe_tracks(gt)


def test_user_files_are_never_replaced(tmp_path):
    (tmp_path / "videos/a").mkdir(parents=True)
    with pytest.raises(InputError, match="has its own videos"):
        write_video(tmp_path, "a", GROUND_TRUTH, make_frames(3))
    with pytest.raises(InputError, match="cannot be the name"):
        write_video(tmp_path / "new", "..", GROUND_TRUTH, make_frames(3))


def test_an_unprepared_directory_error_names_the_command(tmp_path):
    with pytest.raises(InputError, match="vtspot convert"):
        load_prepared(tmp_path)
