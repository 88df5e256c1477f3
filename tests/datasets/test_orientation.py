"""Words whose corners are ordered by the image's axes, and so give no reading direction."""

import cv2
import numpy as np
import pytest
from torch.utils.data import DataLoader

from tests.models.samples import render_text, render_words
from vtspot.apis import init_model
from vtspot.datasets.targets import RotatedBoxTargets, build_targets
from vtspot.datasets.transforms import LoadClip, PackClipInputs
from vtspot.geometry.polygons import order_corners


def write_frame(directory, degrees, text, label=None):
    image, sample = render_words(
        {0: (text, (80, 80, 30 * len(text), 40, np.radians(degrees)))}, (160, 160)
    )
    path = str(directory / f"{degrees}_{text}.png")
    cv2.imwrite(path, image)
    polygon = order_corners(sample.gt_instances.polygons[0].reshape(4, 2))
    return dict(img_path=path, instances=[dict(polygon=polygon, text=label or text)])


def load_target_angles(frames):
    clip = PackClipInputs()(LoadClip()(dict(frames=frames)))["data_samples"]
    targets = (build_targets(each, [RotatedBoxTargets()]) for each in clip.video_data_samples)
    return [round(float(np.degrees(each.angles[0]))) for each in targets]


@pytest.mark.parametrize("text", ["Hotel", "Bar"])
def test_target_angle_is_the_reading_direction(text, tmp_path):
    for degrees in -130, -95, -90, -85, -46, -44, 0, 44, 46, 85, 90, 95, 130:
        assert load_target_angles([write_frame(tmp_path, degrees, text)]) == [degrees]


def test_frames_of_a_track_share_their_evidence(tmp_path):
    frames = [write_frame(tmp_path, degrees, "Hotel") for degrees in (-88, -90, -92)]
    cv2.imwrite(frames[1]["img_path"], np.zeros((160, 160, 3), np.uint8))
    assert load_target_angles(frames) == [-88, -90, -92]


@pytest.mark.parametrize(("degrees", "expected"), [(-46, -46), (-75, -75), (-88, 92), (88, 88)])
def test_unreadable_word_points_right_or_if_vertical_down(degrees, expected, tmp_path):
    frame = write_frame(tmp_path, degrees, "Hotel", label="药店入口")
    assert load_target_angles([frame]) == [expected]


def test_forked_worker_orients_words_after_its_parent_has_used_openvino(tmp_path):
    assert len(init_model("builtin").spot_image(render_text("Hotel", 160, 40)))
    assert load_target_angles([write_frame(tmp_path, -90, "Hotel")]) == [-90]
    loader = DataLoader(
        [write_frame(tmp_path, -90, "Hotel")],
        collate_fn=load_target_angles,
        num_workers=1,
        multiprocessing_context="fork",
        timeout=60,
    )
    assert list(loader) == [[-90]]
