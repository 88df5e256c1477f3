import cv2
import pytest
import torch
from mmengine.model import ImgDataPreprocessor

from vtspot.models.preprocessors import CropDistorter, WindowPreprocessor
from vtspot.models.preprocessors.photometric import blur_images


def make_bar_batch(count=16):
    pixels = torch.zeros(count, 32, 96, 3, dtype=torch.uint8)
    pixels[:, :, :70] = 51
    pixels[:, 10:22, 20:50] = 204
    widths, strengths = torch.full((count,), 70), torch.ones(count)
    return {"inputs": pixels, "widths": widths, "texts": ["-"] * count, "strengths": strengths}


@pytest.mark.parametrize(("grayscale", "channel_count"), [(False, 3), (True, 1)])
def test_crops_are_only_normalized_outside_training(grayscale, channel_count):
    crops = CropDistorter(grayscale)(make_bar_batch())["inputs"]
    assert crops.shape == (16, channel_count, 32, 96)
    assert crops[0, 0, 16, [0, 30, 69, 70]].tolist() == pytest.approx([-0.6, 0.6, -0.6, 0])


def test_distorted_crops_keep_their_content_and_padding():
    torch.manual_seed(0)
    crops = CropDistorter(grayscale=True)(make_bar_batch(), training=True)["inputs"][:, 0]
    assert crops[..., :70].all() and not crops[..., 70:].any() and crops.abs().max() <= 1
    contrast = crops[:, 14:18, 28:42].mean((1, 2)) - crops[:, :, 66:70].mean((1, 2))
    assert contrast.abs().min() > 0.2
    assert len(contrast.unique()) == 16


def test_blur_equals_opencv_with_each_image_s_sigmas():
    images, sigmas = torch.rand(3, 3, 12, 20), [(0.6, 1.5), (2.0, 0.4), (0.0, 0.0)]
    blurred = blur_images(images, torch.tensor(sigmas)[..., None, None])
    for image, output, (sigma_y, sigma_x) in zip(images, blurred, sigmas[:2]):
        options = {"sigmaX": sigma_x, "sigmaY": sigma_y, "borderType": cv2.BORDER_REPLICATE}
        expected = cv2.GaussianBlur(image.permute(1, 2, 0).numpy(), (7, 7), **options)
        assert output.permute(1, 2, 0).numpy() == pytest.approx(expected, abs=1e-5)
    assert torch.allclose(blurred[2], images[2])


def test_windows_are_normalized_and_padded_as_by_mmengine():
    options = {"mean": [1, 2, 3], "std": [4, 5, 6], "bgr_to_rgb": True, "pad_size_divisor": 8}
    images = list(torch.randint(256, (2, 3, 10, 13), dtype=torch.uint8))
    expected = ImgDataPreprocessor(**options)({"inputs": images})["inputs"]
    for inputs in images, torch.stack(images):
        assert torch.allclose(WindowPreprocessor(**options)({"inputs": inputs})["inputs"], expected)


def test_frames_of_a_clip_share_colors_and_clips_differ():
    torch.manual_seed(0)
    clips = torch.tensor([40, 120, 200], dtype=torch.uint8).view(3, 1, 1).expand(4, 2, 3, 8, 8)
    preprocessor = WindowPreprocessor(distortion_strength=0, mean=[0] * 3, std=[1] * 3)
    outputs = preprocessor({"inputs": clips}, training=True)["inputs"]
    assert outputs.shape == clips.shape and 0 <= outputs.min() < outputs.max() <= 255
    assert torch.allclose(outputs[:, 0], outputs[:, 1], atol=1e-3)
    assert len(outputs[:, 0, :, 0, 0].unique(dim=0)) == 4
