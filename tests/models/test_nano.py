"""The nano models: their shipped weights on newly rendered text, and how they are trained."""

import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.runner import CheckpointLoader

from tests.models.samples import (
    compute_clip_loss,
    get_targets,
    make_batch,
    make_config,
    make_frames,
    make_sample,
    render_words,
)
from vtspot import config_path
from vtspot.apis import VideoTextInferencer
from vtspot.cli import main
from vtspot.engine import load_model
from vtspot.errors import UsageError
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import rectangle
from vtspot.io.formats.result_json import read_result
from vtspot.models.layers.polygons import get_reading_vectors
from vtspot.ocr import ExportedTESTR
from vtspot.registry import MODELS
from vtspot.synthesis import Chance, Materials, SceneOptions, Vocabulary, render_scene
from vtspot.tracking import ExportedTransDETR

TESTR, TRANSDETR = "testr/testr-nano.py", "transdetr/transdetr-nano.py"
PRETRAINER = "nano/train/nano-pretrain.py"
# Made-up words in Pillow's font on drawn backgrounds, so that no machine's files matter.
MATERIALS = Materials(vocabulary=Vocabulary(split="test", plain=True))
SIGNS = dict(size=(512, 288), signs=(2, 3), text_height=(18, 32))
WORDS = {0: ("Harbour", (70, 30, 110, 24, 0.1)), 1: ("taxi", (100, 80, 64, 24, -0.2))}


def render_curved_signs(count):
    options = SceneOptions(**SIGNS, curved=1)
    return [next(render_scene(Chance(seed), MATERIALS, options)) for seed in range(count)]


def test_testr_nano_detects_and_recognizes_curved_words():
    model = load_model(config_path(TESTR))
    detected_count = recognized_count = gt_count = prediction_count = 0
    for image, words in render_curved_signs(8):
        predictions = model.build_spotter()(image)
        pairs = np.argwhere(
            Overlap(predictions.polygons, [word.polygon for word in words]).iou > 0.5
        )
        recognized_count += sum(
            predictions.texts[a].lower() == words[b].text.lower() for a, b in pairs
        )
        detected_count += len(pairs)
        gt_count, prediction_count = gt_count + len(words), prediction_count + len(predictions)
    assert 2 * detected_count / (gt_count + prediction_count) >= 0.8
    assert 2 * recognized_count / (gt_count + prediction_count) >= 0.5


@pytest.mark.parametrize("name", ["transdetr-nano", "testr-nano"])
def test_nano_model_tracks_and_recognizes_by_its_name_alone(name):
    def get_words(step):
        return {
            0: ("MARKET", (140 + 4 * step, 80, 150, 32, 0.15)),
            1: ("HOUSE", (350, 210 - 3 * step, 124, 32, -0.25)),
        }

    images, gts = zip(*(render_words(get_words(step), (288, 512)) for step in range(8)))
    tracks = VideoTextInferencer(name, level="word")(list(images)).tracks
    assert [(track.text, track.frame_count) for track in tracks] == [("MARKET", 8), ("HOUSE", 8)]
    last = [polygon.reshape(4, 2) for polygon in gts[-1].gt_instances.polygons]
    assert (Overlap([t.spans[-1].polygon for t in tracks], last).iou.diagonal() > 0.5).all()


def test_config_that_inherits_a_nano_model_does_not_inherit_its_weights(tmp_path):
    (tmp_path / "testr-nano.py").write_text(f'_base_ = "vtspot::{TESTR}"')
    with pytest.raises(UsageError, match="comes with no trained weights"):
        load_model(tmp_path / "testr-nano.py")
    model = load_model(tmp_path / "testr-nano.py", "vtspot://testr-nano")
    assert len(model.build_spotter()(render_curved_signs(1)[0][0]))


def test_exported_testr_nano_equals_torch_at_another_size(tmp_path):
    model, image = load_model(config_path(TESTR)), render_curved_signs(1)[0][0][:250, :333]
    model.export(tmp_path)
    expected, predictions = model.build_spotter()(image), ExportedTESTR(tmp_path).detect(image)
    assert predictions.texts == expected.texts and predictions.texts
    np.testing.assert_allclose(predictions.polygons, expected.polygons, atol=0.05)


def test_exported_transdetr_nano_equals_torch(tmp_path):
    model, image = load_model(config_path(TRANSDETR)), render_curved_signs(1)[0][0]
    model.export(tmp_path)
    clip = make_frames([np.roll(image, 3 * step, axis=1) for step in range(3)])
    expected, predictions = (
        list(model.build_spotter()(clip)),
        list(ExportedTransDETR(tmp_path)(clip)),
    )
    assert [(t.text, t.frame_count) for t in predictions] == [
        (t.text, t.frame_count) for t in expected
    ]
    np.testing.assert_allclose(
        predictions[0].spans[-1].polygon, expected[0].spans[-1].polygon, atol=0.05
    )


def compute_losses(name, model, image, gt):
    if name == TRANSDETR:
        return compute_clip_loss(model, [image] * 2, [gt] * 2)
    return model(make_batch(model, [image] * 2), [gt] * 2, mode="loss")


@pytest.mark.parametrize("name", [TESTR, TRANSDETR])
def test_training_starts_with_the_pretrained_reader_and_freezes_the_backbone(name):
    config = Config.fromfile(config_path(name))
    model = MODELS.build(config.model).train()
    weights = CheckpointLoader.load_checkpoint(config.load_from)["state_dict"]
    assert model.adapt_checkpoint(weights) == []
    missing, unexpected = model.load_state_dict(weights, strict=False)
    assert not unexpected and {key.split(".")[0] for key in missing} <= {"decoder", "interaction"}
    assert not any("reader" in key for key in missing)
    sum(compute_losses(name, model, *render_words(WORDS, (112, 160))).values()).backward()
    unused = {key for key, each in model.named_parameters() if each.grad is None}
    assert unused >= {f"backbone.{key}" for key, _ in model.backbone.named_parameters()}
    assert all(key.startswith(("backbone", "interaction")) for key in unused)


@pytest.mark.parametrize("name", [PRETRAINER, TESTR, TRANSDETR])
def test_image_without_text_and_with_fewer_cells_than_queries_trains(name):
    model = MODELS.build(make_config(name).model).train()
    losses = compute_losses(name, model, np.zeros((16, 24, 3), np.uint8), make_sample((16, 24)))
    sum(losses.values()).backward()
    assert losses["loss_text"] == 0 < sum(losses.values())
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.grad is not None)


def test_padding_does_not_move_the_gt_polygons():
    model, (image, gt) = (
        MODELS.build(make_config(PRETRAINER).model),
        render_words(WORDS, (112, 160)),
    )
    padded = torch.nn.functional.pad(make_batch(model, [image]), (0, 48, 0, 24))
    [polygons] = model.guidance.get_gt_polygons(
        model.encode_batch(padded, [gt]), get_targets(model, [gt])
    )
    np.testing.assert_allclose(polygons.mean(1) * 8, [[70, 30], [100, 80]], atol=1e-3)


def test_proposal_loss_of_a_batch_is_the_sum_over_its_images():
    model = load_model(config_path(PRETRAINER), "vtspot://nano-pretrain")
    images, gts = zip(*(render_words(words, (112, 160)) for words in (WORDS, {1: WORDS[1]}, {})))
    gts[0].gt_instances.ignored[1] = True
    memory = model.encode_batch(make_batch(model, images), gts)
    gts = get_targets(model, gts)
    image_losses = [model.guidance.loss(each, [gt]) for each, gt in zip(memory.split_images(), gts)]
    for name, loss in model.guidance.loss(memory, gts).items():
        torch.testing.assert_close(loss, sum(losses[name] for losses in image_losses))


def test_tall_word_is_proposed_in_the_direction_of_its_box():
    model = MODELS.build(make_config(TRANSDETR).model)
    gt = make_sample((112, 160), [rectangle(40, 8, 56, 104)], ["HOTEL"])
    memory = model.encode_batch(torch.zeros(1, 3, 112, 160), [gt])
    [polygons] = model.guidance.get_gt_polygons(memory, get_targets(model, [gt]))
    np.testing.assert_allclose(get_reading_vectors(polygons) * 8, [[0, 96]], atol=1e-3)
    np.testing.assert_allclose(
        model.get_targets(gt).rotated_boxes[0, 2:], [96, 16, np.pi / 2], 1e-5
    )


def test_word_too_long_for_ctc_gives_a_warning():
    spotter = MODELS.build(make_config(TESTR).model).build_spotter()
    outputs = np.ones(1), rectangle(0, 0, 0.9, 0.05)[None], np.eye(97)[None, :24], np.ones((1, 2))
    with pytest.warns(UserWarning, match="too long for the reader's 24 bins"):
        spotter.decode(outputs, (100, 100))


def test_batch_passes_shipped_weights_to_its_workers(tmp_path):
    for number, (image, _) in enumerate(render_curved_signs(2)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
    inputs = [str(tmp_path / f"{number}.png") for number in range(2)]
    options = ["--model", "testr-nano", "--weights", "vtspot://testr-nano", "-o", str(tmp_path)]
    assert main(["spot", *inputs, *options]) == 0
    assert read_result(tmp_path / "1.json").tracks
