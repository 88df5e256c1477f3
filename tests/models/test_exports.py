"""Exports in 16 bits, and an end-to-end model's polygons under a crop recognizer."""

import shutil
import sys

import numpy as np
import pytest
import torch
from mmocr.structures import TextSpottingDataSample

from tests.models.samples import render_words
from tools import export
from vtspot.apis import VideoTextInferencer, init_model
from vtspot.ocr import ExportedTESTR
from vtspot.runtime.packaged import get_packaged_checkpoint

# The nano models have seen no punctuation, so only a crop recognizer returns these texts.
TEXTS = ["B&BAR", "WALK-IN"]
IMAGE, _ = render_words(
    {0: (TEXTS[0], (350, 210, 140, 32, -0.2)), 1: (TEXTS[1], (140, 80, 170, 32, 0.15))}, (288, 512)
)
CROP_RECOGNIZER = dict(type="CTCRecognizer", name="builtin/rec")


@pytest.fixture(scope="module")
def export_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("export")
    checkpoint = shutil.copy(get_packaged_checkpoint("vtspot://testr-nano"), directory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["export", "testr-nano", checkpoint, str(directory), "--half"])
        export.main()
    return directory


def test_graph_shares_the_weights_of_a_checkpoint_beside_it(export_directory):
    graph, checkpoint = (
        (export_directory / name).stat().st_size
        for name in ("testr.onnx", "testr-nano.safetensors")
    )
    assert graph < checkpoint / 4
    expected = init_model("testr-nano").build_spotter()(IMAGE)
    predictions = ExportedTESTR(export_directory)(IMAGE)
    assert predictions.texts == expected.texts and len(predictions) == 2
    np.testing.assert_allclose(predictions.polygons, expected.polygons, atol=0.05)


def test_torch_config_runs_an_export_with_its_own_test_cfg(export_directory, tmp_path):
    config = tmp_path / "crops.py"
    config.write_text(
        '_base_ = "vtspot::testr/testr-nano.py"\n'
        f"model = dict(test_cfg=dict(crop_recognizer={CROP_RECOGNIZER}))\n"
    )
    inferencer = VideoTextInferencer(config, export_directory, level="word")
    assert sorted(track.text for track in inferencer([IMAGE] * 3).tracks) == TEXTS


@pytest.mark.parametrize("name", ["testr-nano", "transdetr-nano"])
def test_crop_recognizer_replaces_the_texts_in_tools_test(name):
    model = init_model(name, cfg_options={"model.test_cfg.crop_recognizer": CROP_RECOGNIZER})
    sample = TextSpottingDataSample(metainfo=dict(ori_shape=IMAGE.shape[:2]))
    model.test_step(dict(inputs=[torch.tensor(IMAGE).permute(2, 0, 1)], data_samples=[sample]))
    assert sorted(sample.pred_instances.texts) == TEXTS


def test_crop_recognizer_replaces_the_texts_of_query_tracks():
    options = {"model.test_cfg.crop_recognizer": CROP_RECOGNIZER}
    tracker = init_model("transdetr-nano", cfg_options=options).build_spotter()
    assert sorted(tracker.spot_image(IMAGE)[1].texts) == TEXTS
