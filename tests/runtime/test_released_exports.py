"""The export directories of release 0.1.0 still run, with the same results.

That release wrote `released_exports.zip`: two tiny models with random weights, an image, and the
texts and polygons that it computed from them.
"""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from vtspot.apis import VideoTextInferencer
from vtspot.registry import SPOTTERS
from vtspot.runtime import cuda_backend


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released_exports.zip"), directory)
    return directory


def assert_matches_release(directory, model, texts, polygons):
    expected = json.loads((directory / "expected.json").read_text())[model]
    assert texts == [text for text, _ in expected] and texts
    np.testing.assert_allclose(polygons, [polygon for _, polygon in expected], atol=0.1)


def test_testr_export(directory):
    spotter = SPOTTERS.build(dict(type="ExportedTESTR", weights=directory / "testr"))
    instances = spotter(cv2.imread(str(directory / "image.png")))
    assert_matches_release(directory, "testr", instances.texts, instances.polygons)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_transdetr_export(directory, monkeypatch, device):
    monkeypatch.setattr(cuda_backend, "PROVIDER", "CPUExecutionProvider")
    inferencer = VideoTextInferencer(
        "transdetr-onnx", directory / "transdetr", "word", device=device
    )
    tracks = inferencer([cv2.imread(str(directory / "image.png"))] * 2).tracks
    polygons = [track.spans[0].polygon for track in tracks]
    assert_matches_release(directory, "transdetr", [track.text for track in tracks], polygons)
