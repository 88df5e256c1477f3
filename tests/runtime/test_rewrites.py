"""Rewritten graphs against torch's own result, and the cache of compiled ones."""

from functools import partial
from zipfile import is_zipfile

import numpy as np
import openvino
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from vtspot.runtime import calibration
from vtspot.runtime.cache import CompiledModelCache
from vtspot.runtime.graph import Graph
from vtspot.runtime.nodes import find_nodes
from vtspot.runtime.openvino_backend import OpenVinoBackend, get_fast_precision
from vtspot.runtime.rewrites import simplify


def make_inputs(seed, count=2):
    return list(np.random.default_rng(seed).normal(size=(count, 1, 3, 24, 32)).astype("f"))


@pytest.fixture(scope="module")
def network():
    """Its convolutions take values of one sign and of both, with and without padding."""
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1),
        nn.Conv2d(32, 48, 1),
        nn.GELU(),
        nn.Conv2d(48, 32, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(32, 24, 3, padding=1),
        nn.ConvTranspose2d(24, 5, 2, stride=2),
    ).eval()


class Pyramid(nn.Module):
    """A minimal DB detector: a gate, two concatenated levels, and an upsampling head."""

    def __init__(self, shared):
        super().__init__()
        self.shared = shared
        self.fine, self.coarse = nn.Conv2d(3, 16, 3, padding=1), nn.Conv2d(3, 16, 2, stride=2)
        self.gate, self.fuse = nn.Conv2d(16, 16, 1), nn.Conv2d(32, 16, 3, padding=1)
        self.first, self.second = (nn.ConvTranspose2d(16, n, 2, 2, bias=False) for n in (16, 1))
        self.bias = nn.Parameter(torch.randn(1, 16, 1, 1) / 8)  # Paddle exports it as a node.

    def forward(self, image):
        fine = self.fine(image)
        fine = fine + fine * self.gate(fine.mean((2, 3), keepdim=True)).sigmoid()
        concatenated = torch.cat([fine, F.interpolate(self.coarse(image), scale_factor=2)], dim=1)
        fused = self.fuse(concatenated)
        fused = fused + concatenated[:, 16:] if self.shared else fused
        return self.second((self.first(fused) + self.bias).relu()).sigmoid()


def export_onnx(network, directory):
    torch.onnx.export(network, torch.zeros(1, 3, 24, 32), directory / "network.onnx", dynamo=False)
    return directory / "network.onnx"


@pytest.fixture(scope="module")
def onnx_path(network, tmp_path_factory):
    return export_onnx(network, tmp_path_factory.mktemp("graph"))


@pytest.fixture
def cache(int8):
    return int8 / "vtspot" / "compiled"


def compute_error(graph, network):
    """Return the largest error on an unseen input, divided by the output's standard deviation."""
    [image] = make_inputs(1, count=1)
    expected = network(torch.tensor(image)).detach().numpy()
    return np.abs(graph(image)[0] - expected).max() / expected.std()


def test_unfolded_upsampling_gives_the_same_result(onnx_path, network):
    assert compute_error(Graph(onnx_path), network) < 1e-4


def test_simplify_leaves_one_pixel_shuffle_and_one_gate_multiplication(tmp_path):
    torch.manual_seed(0)
    network = Pyramid(shared=False).eval()
    onnx_path = export_onnx(network, tmp_path)
    assert compute_error(Graph(onnx_path), network) < 1e-4
    model = openvino.Core().read_model(onnx_path)
    simplify(model)
    assert len(find_nodes(model, "DepthToSpace")) == 1
    assert not find_nodes(model, "ConvolutionBackpropData")
    [concatenated] = [node for node in find_nodes(model, "Concat") if len(node.shape) == 4]
    assert concatenated.input_value(0).node.get_type_name() == "Multiply"


@pytest.mark.usefixtures("cache")
@pytest.mark.parametrize("shared", [False, True])
def test_int8_quantises_before_a_concat_only_with_a_single_consumer(tmp_path, shared):
    torch.manual_seed(0)
    network = Pyramid(shared).eval()
    graph = Graph(export_onnx(network, tmp_path), samples=lambda: make_inputs(0))
    assert 1e-3 < compute_error(graph, network) < 0.3


def test_a_graph_normalises_uint8_input(onnx_path, network):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 24, 32, 3), np.uint8)
    graph = Graph(onnx_path)
    graph.normalisation = mean, deviation = [100, 120, 140], [50, 60, 70]
    expected = network(torch.tensor((pixels - mean) / deviation).float().permute(0, 3, 1, 2))
    np.testing.assert_allclose(graph(pixels)[0], expected.detach(), atol=1e-5)


def test_vtspot_fp32_disables_quantisation(onnx_path, network):
    assert get_fast_precision() is None
    assert compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network) < 1e-4


@pytest.mark.usefixtures("cache")
def test_int8_quantisation_error_is_small(onnx_path, network):
    assert 1e-3 < compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network) < 0.15


@pytest.mark.usefixtures("cache")
def test_a_layer_with_too_few_activations_is_not_calibrated(onnx_path):
    core = openvino.Core()
    model = core.read_model(onnx_path)
    model.reshape([1, 3, -1, -1])
    for row_count, layer_count in ((24, 3), (4, 0)):
        samples = [image[:, :, :row_count].copy() for image in make_inputs(0)]
        assert (
            len(calibration.measure_input_ranges(model, samples, core.compile_model)) == layer_count
        )


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_a_network_is_compiled_once(onnx_path, network, request, monkeypatch, precision):
    request.getfixturevalue(precision)
    first = compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network)
    monkeypatch.delattr(OpenVinoBackend, "_build_model")
    assert compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network) == first


def test_other_calibration_samples_replace_the_cache_entry(onnx_path, network, cache):
    errors = [
        compute_error(Graph(onnx_path, samples=partial(make_inputs, seed)), network)
        for seed in (0, 2, 0)
    ]
    assert errors[0] == errors[2] != errors[1]
    assert len(list(cache.iterdir())) == 1


def test_a_changed_byte_invalidates_the_cache_entry(user_cache):
    stored = CompiledModelCache(b"network")
    stored.write(b"compiled")
    assert stored.read() == b"compiled"
    stored.path.write_bytes(stored.path.read_bytes().replace(b"compiled", b"compiler"))
    assert stored.read() is None


@pytest.mark.parametrize("kept_byte_count", [0, 100, -30])
def test_a_corrupt_cache_entry_is_rebuilt(onnx_path, network, cache, kept_byte_count):
    first = compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network)
    [stored] = cache.iterdir()
    content = stored.read_bytes()
    stored.write_bytes(content[:kept_byte_count])
    assert compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network) == first
    assert is_zipfile(stored)


def test_an_unwritable_cache_is_skipped(onnx_path, network, cache):
    cache.parent.write_text("a file at the directory's path")
    assert 1e-3 < compute_error(Graph(onnx_path, samples=lambda: make_inputs(0)), network) < 0.15
