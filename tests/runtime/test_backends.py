"""Device and precision selection. The CUDA backend runs here on ONNX Runtime's CPU provider."""

import sys
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from tests.footage import render_image
from vtspot import threads
from vtspot.apis import VideoTextInferencer
from vtspot.apis.zoo import load_config
from vtspot.errors import UsageError
from vtspot.runtime import cuda_backend, openvino_backend
from vtspot.runtime.graph import Graph
from vtspot.runtime.weights import GRAPH, find_network_directory
from vtspot.tracking.build import build_light

onnxruntime = pytest.importorskip("onnxruntime")

SIGN = render_image((320, 96), ("Welcome", 160, 48, 36))


@pytest.mark.parametrize("model", ["builtin", "ppocr"])
def test_cuda_backend_agrees_with_openvino(monkeypatch, ppocr_weights, model):
    weights = ppocr_weights if model == "ppocr" else None
    [expected] = VideoTextInferencer(model, weights)(SIGN).tracks
    monkeypatch.setattr(cuda_backend, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.delattr(openvino_backend.OpenVinoBackend, "infer")
    [actual] = VideoTextInferencer(model, weights, device="cuda:0")(SIGN).tracks
    assert actual.text == expected.text == "Welcome"
    assert actual.score == pytest.approx(expected.score, abs=0.01)
    assert actual.spans[0].polygon == pytest.approx(expected.spans[0].polygon, abs=0.5)


@pytest.mark.parametrize("model", ["builtin", "ppocr"])
def test_gpu_batches_crops_by_width(monkeypatch, ppocr_weights, model):
    monkeypatch.setattr(cuda_backend, "PROVIDER", "CPUExecutionProvider")
    weights = ppocr_weights if model == "ppocr" else None
    recognizer = build_light(load_config(model).model.recognizer, weights, "cuda")
    monkeypatch.setattr(recognizer, "stretches", (1.0,))
    session = recognizer.graph.backend.session = Mock(wraps=recognizer.graph.backend.session)
    widths = {"Hotel": 120, "Departures": 240, "": 120, "Taxi": 120}
    crops = [render_image((width, 48), (text, width / 2, 24, 36)) for text, width in widths.items()]
    crops[2] = np.zeros_like(crops[2])
    assert [result.text for result in recognizer(crops)] == list(widths)
    batches = [batch for call in session.run.call_args_list for batch in call.args[1].values()]
    assert [len(batch) for batch in batches] == [2, 1]


def test_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match=r"needs onnxruntime-gpu: .*\[cuda\] extra"):
        VideoTextInferencer("builtin", device="cuda")


def test_missing_provider_names_the_extra(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(UsageError, match=r"no CUDAExecutionProvider: .*\[cuda\] extra"):
        VideoTextInferencer("builtin", device="cuda")


def test_session_that_falls_back_to_cpu_is_refused(monkeypatch):
    session = Mock(get_providers=lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda_backend.PROVIDER])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Mock(return_value=session))
    with pytest.raises(UsageError, match="cannot use cuda:1"):
        VideoTextInferencer("builtin", device="cuda:1")


def test_unknown_device_is_refused():
    with pytest.raises(UsageError, match="cpu, cuda or cuda:N, not mps"):
        VideoTextInferencer("builtin", device="mps")


@pytest.mark.parametrize(("has_avx512", "expected"), [(True, "bf16"), (False, "int8")])
def test_bf16_needs_avx512(monkeypatch, has_avx512, expected):
    core = Mock(get_property=lambda device, name: ["BF16", "FP32", "INT8"])
    monkeypatch.delenv("VTSPOT_FP32")
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    monkeypatch.setattr(openvino_backend, "_get_core", lambda: core)
    monkeypatch.setattr(cv2, "checkHardwareSupport", lambda feature: has_avx512)
    assert openvino_backend.get_fast_precision() == expected


def test_graph_follows_thread_limit_where_opencv_ignores_it(monkeypatch):
    monkeypatch.setattr(cv2, "setNumThreads", Mock())  # As on macOS.
    monkeypatch.setattr(threads, "_thread_limit", None)
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    monkeypatch.setitem(sys.modules, "torch", torch := Mock())
    compile_model = Mock(wraps=openvino_backend._compile_model)
    monkeypatch.setattr(openvino_backend, "_compile_model", compile_model)
    graph = Graph(find_network_directory("builtin/det", None, None) / GRAPH)
    for thread_count in 1, 1, 2:
        threads.limit_threads(thread_count)
        graph(np.zeros((1, 3, 32, 32), np.float32))
        assert openvino_backend._get_settings(None)["INFERENCE_NUM_THREADS"] == thread_count
        torch.set_num_threads.assert_called_with(thread_count)
    assert compile_model.call_count == 2
