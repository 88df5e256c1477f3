import warnings
from functools import partial

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import yaml
from hypothesis import given
from hypothesis import strategies as st

from vtspot import PACKAGE_ROOT, config_path
from vtspot.apis import VideoTextInferencer
from vtspot.datasets.caseless import CaselessText
from vtspot.datasets.transforms.kernels import draw_kernels
from vtspot.engine import load_model
from vtspot.geometry.polygons import get_bounds, rectangle
from vtspot.models.builtin import BuiltinRecognizer, BuiltinTransformerRecognizer
from vtspot.ocr.db_postprocessing import extract_polygons
from vtspot.ocr.spotter import UNREADABLE
from vtspot.runtime.graph import Graph
from vtspot.synthesis.vocabulary import ALPHABET


def build_small_recognizer(**options):
    return BuiltinTransformerRecognizer((8, 8, 8, 16), 2, 2, 16, **options)


@given(st.integers(20, 200), st.integers(12, 60))
def test_unclipped_kernel_equals_its_word(length, height):
    word = rectangle(20, 21, 20 + length, 21 + height)
    kernels, _ = draw_kernels([word], [False], (96, 256), 1.5)
    (polygon,), _ = extract_polygons(cv2.resize(kernels, (256, 96)), 0.5, 0.68, 1.5)
    assert get_bounds(polygon) == pytest.approx(get_bounds(word), abs=2)


def test_an_ignored_word_is_neither_target_nor_background():
    kernels, weights = draw_kernels([rectangle(8, 8, 40, 24)], [True], (32, 64), 1.5)
    assert not kernels.any() and not weights[5:11, 5:19].any() and weights[:3].all()


def test_conv_recognizer_is_invariant_to_padding_and_polarity():
    torch.manual_seed(0)
    model, crop = BuiltinRecognizer(channels=(8,) * 5).eval(), torch.rand(1, 1, 32, 60) + 0.01
    short, long = (model(F.pad(crop, (0, pad))) for pad in (36, 200))
    assert torch.allclose(short[:, :10], long[:, :10], atol=1e-6)
    assert (long[0, 10:].argmax(dim=1) == 0).all()
    assert torch.allclose(model(crop), model(-crop), atol=1e-6)


def test_transformer_recognizer_ignores_brightness_and_contrast():
    torch.manual_seed(0)
    model, crop = build_small_recognizer().eval(), torch.rand(2, 3, 32, 60) - 0.5
    original, changed = (F.pad(each, (0, 36)) for each in (crop, 0.8 * crop + 0.3))
    assert model(original).shape == (2, 96 // 4, len(ALPHABET) + 3)
    assert torch.allclose(model(original), model(changed), atol=1e-4)


def test_transformer_recognizer_export_accepts_any_batch_size_and_width(tmp_path):
    model = build_small_recognizer().eval()
    model.export(tmp_path)
    crops = F.pad(torch.rand(3, 3, 32, 150) - 0.5, (0, 10))
    [output] = Graph(tmp_path / "inference.onnx", exact=True)(crops.numpy())
    assert output == pytest.approx(model(crops).detach().numpy(), abs=1e-5)
    settings = yaml.safe_load((tmp_path / "inference.yml").read_bytes())
    assert "".join(settings["PostProcess"]["character_dict"]) == ALPHABET + UNREADABLE


def test_decoding_merges_repeats_and_drops_blanks():
    model = build_small_recognizer()
    path = [model.class_indices[step] for step in ("a", "a", "", "a", " ", "♪", "♪", "")]
    assert model.decode_logits(F.one_hot(torch.tensor([path]), len(model.classes))) == ["aa ♪"]


def test_caseless_label_sums_the_probabilities_of_both_cases():
    model = build_small_recognizer()
    probabilities = torch.full((1, 1, len(model.classes)), 1e-12)
    for character, probability in {"é": 0.5, "É": 0.2, "x": 0.3}.items():
        probabilities[..., model.class_indices[character]] = probability
    for text, expected in ("É", 0.2), (CaselessText("É"), 0.7), (CaselessText("é"), 0.7):
        loss = model.compute_loss(probabilities.log(), [text])
        assert loss.item() == pytest.approx(-np.log(expected) / 2, abs=1e-5)


def test_caseless_gradient_equals_finite_differences():
    torch.manual_seed(0)
    model = build_small_recognizer(alphabet="abAB1" + UNREADABLE)
    texts = [CaselessText("Ab1"), "aB"]
    logits = torch.randn(2, 5, 8, requires_grad=True)
    compute_loss = partial(model.compute_loss, texts=texts)
    with warnings.catch_warnings(action="ignore"):  # The loss is in fp32.
        assert torch.autograd.gradcheck(compute_loss, logits, eps=1e-2, atol=1e-3)


@pytest.mark.parametrize(
    ("part", "config", "shape"),
    [("det", "builtin_det", (1, 3, 96, 160)), ("rec", "builtin_rec_conv", (1, 1, 32, 160))],
)
def test_the_shipped_graphs_are_exports_of_the_shipped_weights(tmp_path, part, config, shape):
    shipped = PACKAGE_ROOT / "weights" / "builtin" / part
    model = load_model(config_path(f"builtin/train/{config}.py"), f"{shipped}.safetensors")
    model.export(tmp_path)
    image = cv2.putText(np.zeros(shape[2:], np.uint8), "Harbour", (8, 26), 0, 1, 255, 2)
    inputs = np.broadcast_to(image / 127.5 - 1, shape).astype(np.float32).copy()
    expected = model(torch.from_numpy(inputs)).detach().numpy()
    assert expected[..., 1:].max() > 0.9
    for directory in (tmp_path, shipped):
        graph = Graph(directory / "inference.onnx", exact=True)
        assert graph(inputs)[0] == pytest.approx(expected, abs=0.02)
    assert (tmp_path / "inference.yml").read_bytes() == (shipped / "inference.yml").read_bytes()


def test_the_shipped_model_spots_the_demo():
    result = VideoTextInferencer("builtin")(PACKAGE_ROOT.parent / "demo" / "demo.mp4")
    signs = ["AIRPORT 42", "CITY MUSEUM", "Fresh Bread", "Harbour Street"]
    subtitles = ["To the airport, I think.", "Where does this bus go?"]
    assert sorted(track.text for track in result.tracks) == signs + subtitles
    assert [track.kind for track in result.tracks] == ["scene"] * 4 + ["subtitle"] * 2
