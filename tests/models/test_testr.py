import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from mmocr.apis import TextSpotInferencer

from tests.models.samples import (
    BEZIER,
    POLYGON,
    build_tiny_model,
    make_batch,
    make_config,
    make_frames,
    make_sample,
    make_tiny_config,
    overfit,
    perturb_weights,
    render_text,
)
from vtspot.engine import write_weights
from vtspot.errors import InputError, UsageError
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import from_sides
from vtspot.io.formats.result_json import read_result
from vtspot.ocr import ExportedTESTR
from vtspot.registry import MODELS
from vtspot.tracking.build import as_video_spotter


def render_curved_words(words):
    """Draw (text, left, top, bend) on an image of 64x96, and return it and its data sample."""
    image, polygons = np.zeros((64, 96, 3), np.uint8), []
    for text, left, top, bend in words:
        xs = np.linspace(0, 48, 8)
        line = np.c_[left + xs, top + bend * (xs / 24 - 1) ** 2]
        polygons.append(from_sides(line, line + np.array([0, 16])))
        y, x = np.indices((64, 96), np.float32) - np.float32([top, left])[:, None, None]
        image |= cv2.remap(
            render_text(text, 48, 16), x, y - bend * (x / 24 - 1) ** 2, cv2.INTER_LINEAR
        )
    return image, make_sample((64, 96), polygons, [word[0] for word in words])


IMAGES, SAMPLES = zip(
    render_curved_words([("Cafe", 6, 4, 8), ("bar", 42, 42, -8)]),
    render_curved_words([("Hotel", 24, 22, 10)]),
)


def compute_loss(model, images=IMAGES, gts=SAMPLES):
    return model(make_batch(model, images), gts, mode="loss")


@pytest.fixture(scope="module")
def trained_model():
    # At the paper's weight, 32 coordinates would dominate the score's loss for so short a run.
    model = build_tiny_model(POLYGON, {"outline_loss.loss_points.loss_weight": 1.0}).train()
    return overfit(model, lambda: compute_loss(model), steps=220, rate=4e-3)


def assert_spotted(polygons, texts, gt, min_iou=0.8):
    expected = gt.gt_instances
    assert sorted(texts) == sorted(expected.texts)
    for polygon, text in zip(polygons, texts):
        gt_polygon = expected.polygons[expected.texts.index(text)].reshape(-1, 2)
        assert Overlap([np.reshape(polygon, (-1, 2))], [gt_polygon]).iou[0, 0] > min_iou


def test_tiny_model_learns_curved_words_with_their_text(trained_model):
    for image, gt in zip(IMAGES, SAMPLES):
        predictions = trained_model.build_spotter()(image)
        assert_spotted(predictions.polygons, predictions.texts, gt)


def test_mmocr_inferencer_runs_it(trained_model, tmp_path):
    config = make_tiny_config(POLYGON)
    write_weights(trained_model.state_dict(), tmp_path / "testr.safetensors")
    inferencer = TextSpotInferencer(config, str(tmp_path / "testr.safetensors"), scope="vtspot")
    twice_as_large = IMAGES[0].repeat(2, axis=0).repeat(2, axis=1)
    output = inferencer(twice_as_large, progress_bar=False, return_vis=True)
    [predictions], [drawn] = output["predictions"], output["visualization"]
    assert drawn.shape == twice_as_large.shape
    assert np.ptp(drawn, axis=2).max() > 100  # The image itself is gray.
    assert_spotted(np.array(predictions["polygons"]) / 2, predictions["texts"], SAMPLES[0])


def test_predictions_carry_what_the_weighted_edit_distance_needs(trained_model):
    [result] = trained_model(
        make_batch(trained_model, IMAGES[1:]), [make_sample((64, 96))], mode="predict"
    )
    [probabilities] = result.pred_instances.char_probs
    assert probabilities.shape == (5, len(result.alphabet))
    assert "".join(result.alphabet[each] for each in probabilities.argmax(1)) == "Hotel"


def test_tracker_links_curves_by_their_embeddings(trained_model):
    spotter = trained_model.build_spotter()
    before, after = spotter(IMAGES[0]), spotter(np.roll(IMAGES[0], 1, axis=1))
    nearest = (before.embeddings @ after.embeddings.T).argmax(1)
    assert [after.texts[row] for row in nearest] == before.texts
    tracking = dict(costs=[dict(type="EmbeddingCost")], level="word", every_frame=True)
    tracks = list(as_video_spotter(trained_model, tracking)(make_frames([IMAGES[0]] * 4)))
    assert [track.frame_count for track in tracks] == [4, 4]
    assert_spotted([t.spans[-1].polygon for t in tracks], [t.text for t in tracks], SAMPLES[0])


def test_exported_model_runs_without_torch(trained_model, tmp_path):
    trained_model.export(tmp_path)
    cv2.imwrite(str(tmp_path / "sign.png"), IMAGES[0])
    script = (
        "import sys; sys.modules['torch'] = None; from vtspot.cli import main;"
        "sys.exit(main('spot sign.png --model testr-onnx --weights . --level word -o .'.split()))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    tracks = read_result(tmp_path / "sign.json").tracks
    assert_spotted([t.spans[0].polygon for t in tracks], [t.text for t in tracks], SAMPLES[0])


@pytest.mark.parametrize("changes", [{}, {"guidance.encode_boxes": False}])
def test_exported_model_equals_torch_at_any_size(changes, tmp_path):
    model = perturb_weights(build_tiny_model(BEZIER, {"decoder.num_layers": 1, **changes}))
    model.export(tmp_path)
    exported = ExportedTESTR(tmp_path)
    for size in (45, 83), (500, 30):
        image = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
        torch.testing.assert_close(
            exported.network(image), model.build_spotter().network(image), atol=2e-4, rtol=2e-4
        )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (None, "is not a directory from tools/export.py"),
        ('{"format_v', "is damaged"),
        ('{"format_version": 2, "model": "TESTR", "settings": {}}', "needs a newer vtspot"),
        ('{"format_version": 1, "model": "TransDETR", "settings": {}}', "TransDETR, not TESTR"),
        ('{"format_version": 1, "model": "TESTR", "settings": {}}', "testr.onnx: is missing"),
    ],
)
def test_wrong_directory_is_refused(settings, cause, tmp_path):
    if settings:
        (tmp_path / "settings.json").write_text(settings)
    with pytest.raises(InputError, match=cause):
        ExportedTESTR(tmp_path)


def test_images_without_text_and_with_fewer_tokens_than_queries_train():
    model = build_tiny_model(BEZIER)
    losses = compute_loss(model, [np.zeros((9, 9, 3), np.uint8)[:8]], [make_sample((8, 9))])
    sum(losses.values()).backward()
    assert {key for key, each in losses.items() if each != 0} == {
        "enc_loss_cls",
        "d0.loss_cls",
        "loss_cls",
    }
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.grad is not None)


@pytest.mark.parametrize("name", [POLYGON, BEZIER])
def test_resnet50_models_take_a_training_step(name):
    model = MODELS.build(make_config(name).model).train()
    sum(compute_loss(model, IMAGES[1:], SAMPLES[1:]).values()).backward()
    assert all(each.grad is not None for each in model.parameters() if each.requires_grad)
    torch.optim.SGD(model.parameters(), 1e-3).step()
    assert all(each.isfinite().all() for each in model.parameters())
    assert model.decoder.point_head.layers[-1].weight.any()


def test_fine_tuning_keeps_what_fits_another_alphabet_and_length(tmp_path):
    (tmp_path / "dict.txt").write_text("é\nb\na\n", encoding="utf-8")
    old = perturb_weights(build_tiny_model(POLYGON))
    new = build_tiny_model(
        BEZIER, {"decoder.dict_file": str(tmp_path / "dict.txt"), "decoder.max_length": 9}
    )
    weights = old.state_dict()
    assert new.adapt_checkpoint(weights) == [
        "decoder.char_embed: kept 6 positions, and initialized 3 new ones",
        "decoder.classifier.*: kept 4 classes, and initialized 1 new ones",
        "decoder.point_embed: initialized anew, as the checkpoint's shape (16, 32) is not (8, 32)",
    ]
    new.load_state_dict(weights)
    assert torch.equal(
        new.decoder.classifier.weight[1:], old.decoder.classifier.weight[[66, 65, 95, 96]]
    )
    assert torch.equal(new.decoder.char_embed[:6], old.decoder.char_embed)


def test_weights_of_another_alphabet_of_the_same_size_are_refused(tmp_path):
    (tmp_path / "dict.txt").write_text("".join(map(chr, range(126, 31, -1))))
    model = build_tiny_model(POLYGON, {"decoder.dict_file": str(tmp_path / "dict.txt")})
    with pytest.raises(UsageError, match=r"has 97 classes.* first difference at index 0"):
        model.load_state_dict(build_tiny_model(POLYGON).state_dict())
