"""The converted models against the outputs of the authors' own, on seeded weights."""

import argparse
import math
import runpy
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy
from mmengine.structures import InstanceData

from tests.models.samples import BEZIER, POLYGON, RELEASED, make_batch, make_config, make_sample
from vtspot.cli import main as run_command
from vtspot.errors import InputError
from vtspot.geometry.control_points import from_bezier
from vtspot.geometry.rotated import boxes_to_polygons
from vtspot.io.formats.result_json import read_result
from vtspot.models.converters import convert_checkpoint
from vtspot.registry import MODELS
from vtspot.tracking.transdetr import NO_ID, assign_track_ids

CONFIGS = {"transdetr": RELEASED, "testr_polygon": POLYGON, "testr_bezier": BEZIER}
TRANSDETR = pytest.mark.parametrize("released", ["transdetr"], indirect=True)
TESTR = pytest.mark.parametrize("released", ["testr_polygon", "testr_bezier"], indirect=True)


class Released:
    def __init__(self, directory, name):
        build = runpy.run_path(str(directory / "seeded_weights.py"))["build"]
        arrays = build(directory / f"{name}.manifest.json")
        self.weights = {key: torch.from_numpy(array) for key, array in arrays.items()}
        self.expected = dict(np.load(directory / f"{name}.npz"))
        self.config = make_config(CONFIGS[name], {"precision": "fp32"})
        self.model = MODELS.build(self.config.model).eval()
        self.model.load_state_dict(convert_checkpoint({"model": self.weights}, self.model, name))

    def check(self, **arrays):
        for name, value in arrays.items():
            np.testing.assert_allclose(value, self.expected[name], 2e-4, 2e-4, err_msg=name)

    def check_encoder(self, rgb):
        image = self.model.normalize_image(to_bgr(rgb))
        stages, (maps, memory) = self.model.extract_stages(image), self.model.encode(image)
        self.check(
            **{f"c{i + 2}": stages[i][0, ::16] for i in range(4) if f"c{i + 2}" in self.expected}
        )
        self.check(**{f"neck{i}": level[0, ::8] for i, level in enumerate(maps[1:])})
        self.check(memory=memory.tokens[0, :, ::8])
        return maps, memory


def to_bgr(rgb):
    return np.ascontiguousarray(rgb[..., ::-1])


@pytest.fixture(scope="module")
def released(shared_data, request):
    with torch.no_grad():
        yield Released(shared_data / "reference-outputs", request.param)


@TRANSDETR
def test_transdetr_tracks_through_seven_steps(released):
    model, expected = released.model, released.expected
    released.check_encoder(expected["frames"][0])
    memories = [
        model.encode(model.normalize_image(to_bgr(frame)))[1] for frame in expected["frames"]
    ]
    tracks, ids, next_id = None, np.zeros(0, int), 0
    for step, frame in enumerate(expected["frame_order"]):
        predictions, state = model.step(memories[frame], tracks)
        ids = assign_track_ids(predictions.logits[-1].sigmoid().numpy(), ids, next_id, 0.5, 0.2)
        next_id, rows = max(next_id, ids.max() + 1), np.flatnonzero(ids != NO_ID)
        assert ids.tolist() == expected[f"step{step}_ids"].tolist()
        assert rows.tolist() == expected[f"step{step}_carried"].tolist()
        tracks, ids = state[rows], ids[rows]
        carried = model.propagate_queries(tracks)
        actual = dict(
            logits=predictions.logits, boxes=predictions.boxes, angles=-predictions.angles
        )
        actual |= dict(bank_output=carried.outputs, next_queries=carried.queries)
        released.check(**{f"step{step}_{name}": value for name, value in actual.items()})


@TRANSDETR
def test_transdetr_recognizes_rotated_boxes(released):
    recognizer, expected = released.model.recognizer, released.expected
    size, boxes = expected["frames"].shape[1:3], expected["rec_rois"] * np.float32([1, 1, 1, 1, -1])
    maps, _ = released.model.encode(released.model.normalize_image(to_bgr(expected["frames"][0])))
    fused = recognizer.fuse_maps(maps)
    pooled = recognizer.pool(fused, size, boxes)
    released.check(rec_map=fused[0, ::8], rec_roi_features=pooled[:, ::16])
    released.check(rec_logits=recognizer.decoder(pooled))
    probabilities = torch.from_numpy(expected["rec_logits"]).softmax(2)
    np.testing.assert_allclose(recognizer.recognize(maps, size, boxes), probabilities, atol=1e-4)


@TRANSDETR
def test_transdetr_losses_are_the_authors_but_for_their_normalization(released, monkeypatch):
    model, expected = released.model, released.expected
    height, width = size = expected["frames"].shape[1:3]
    maps, memory = model.encode(model.normalize_image(to_bgr(expected["frames"][0])))
    gt = InstanceData(
        bboxes=bbox_cxcywh_to_xyxy(torch.tensor(expected["gt_boxes"])),
        angles=-torch.tensor(expected["gt_angles"]),
        ignored=torch.tensor(expected["gt_ignored"]),
        labels=torch.zeros(4, dtype=torch.long),
    )
    # The authors take unmatched queries on ignored words as negatives.
    monkeypatch.setattr(model.box_loss, "ignore_iof_threshold", math.inf)
    layers = model.step(memory, None)[0].split_layers()
    matches = model.box_loss.match(layers, gt)
    assert [each.argsort()[-4:].tolist() for each in matches] == expected["match_queries"].tolist()
    losses = [
        model.box_loss(predictions, [gt], [each]) for predictions, each in zip(layers, matches)
    ]
    sums = {name: np.array([layer[name] for layer in losses]) for name in losses[0]}
    released.check(
        loss_class=(sums["loss_cls"] / 2 + 0.1875 * math.log(2)) / 4,
        loss_l1=sums["loss_bbox"] / 5 / 4,
        loss_giou=sums["loss_iou"] / 2 / 4,
        loss_angle=sums["loss_angle"] / 10 / 4 / 4,
    )
    boxes = np.float32(np.c_[expected["gt_boxes"] * ([width, height] * 2), gt.angles])
    words = [[each for each in word if each != 37] for word in expected["gt_chars"][:3].tolist()]
    recognizer = model.recognizer
    for name, training in ("loss_ctc", False), ("loss_ctc_batch_stats", True):
        saved = {key: value.clone() for key, value in recognizer.state_dict().items()}
        pooled = recognizer.train(training).pool(recognizer.fuse_maps(maps), size, boxes)
        released.check(
            **{name: recognizer.text_loss(recognizer.decoder(pooled)[:3], words) / 3 / 4}
        )
        recognizer.eval().load_state_dict(saved)


@TESTR
def test_testr_outputs(released):
    model, expected = released.model, released.expected
    _, memory = released.check_encoder(expected["image"])
    guidance = model.guidance(memory)
    layers = model.decoder(memory, guidance)
    characters = torch.cat([model.decoder.classifier(layer.char_features) for layer in layers])
    assert guidance.tokens[0].tolist() == expected["proposal_tokens"].tolist()
    released.check(
        token_logits=guidance.token_logits[0],
        token_boxes=guidance.token_boxes[0],
        proposals=guidance.boxes[0],
        point_logits=torch.cat([layer.logits for layer in layers]),
        points=torch.cat([layer.points for layer in layers]),
        char_logits=characters[-1, ::4],
        char_logits_max=characters.amax(3),
    )


@TESTR
def test_testr_detections(released, monkeypatch):
    model, expected = released.model, released.expected
    monkeypatch.setitem(model.test_cfg, "short_side", 160)
    predictions, points = (
        model.build_spotter()(to_bgr(expected["image"])),
        expected["det_points"].copy(),
    )
    if model.decoder.bezier:
        points[:, [0, 3, 4, 7]] = points[:, [0, 3, 4, 7]].clip(0, [224, 160])
        points = from_bezier(points)
    released.check(det_scores=predictions.scores)
    np.testing.assert_allclose(predictions.polygons, points, rtol=2e-4, atol=2e-4)
    symbols = [*map(chr, range(32, 127)), "\ufffd", ""]
    assert predictions.texts == [
        "".join(symbols[each] for each in word) for word in expected["det_chars"]
    ]


@TESTR
def test_testr_on_a_padded_batch(released):
    model = released.model
    images = [to_bgr(released.expected[f"padded_image{index}"]) for index in range(2)]
    samples = [make_sample(image.shape[:2]) for image in images]
    inputs = [torch.from_numpy(image).permute(2, 0, 1) for image in images]
    padded = model.data_preprocessor(dict(inputs=inputs, data_samples=samples))
    guidance, layers = model(padded["inputs"], samples, mode="tensor")
    released.check(
        padded_token_logits=guidance.token_logits,
        padded_proposals=guidance.boxes,
        padded_point_logits=layers[-1].logits,
        padded_points=layers[-1].points,
        padded_char_logits_max=model.decoder.classifier(layers[-1].char_features).amax(3),
    )


@TESTR
def test_testr_losses(released, monkeypatch):
    model, expected = released.model, released.expected
    symbols = [*map(chr, range(32, 127)), "口", ""]
    texts = ["".join(symbols[each] for each in word) for word in expected["gt_chars"]]
    gt = make_sample((160, 224), expected["gt_points"], texts)
    gt.gt_instances.bboxes = torch.tensor(expected["gt_boxes"])
    # The reference gives control points, which need no fitting.
    monkeypatch.setattr("vtspot.datasets.targets.to_bezier", lambda points: points)
    matched = []
    for loss in model.guidance.proposal_loss, model.outline_loss:
        hook = loss.register_forward_pre_hook(lambda _, given: matched.extend(given[2]))
        monkeypatch.setattr(loss, "_forward_pre_hooks", dict(loss._forward_pre_hooks))
        hook.remove()
    losses = model(make_batch(model, [to_bgr(expected["image"])]), [gt], mode="loss")
    expected_matches = [expected["match_tokens"].tolist(), *expected["match_queries"].tolist()]
    assert [each.argsort()[-3:].tolist() for each in matched] == expected_matches
    prefixes = ["d0.", "d1.", "d2.", "d3.", "d4.", ""]
    released.check(
        loss_class=[losses[f"{prefix}loss_cls"] for prefix in prefixes],
        loss_points=[losses[f"{prefix}loss_points"] for prefix in prefixes],
        loss_chars=[losses[f"{prefix}loss_text"] for prefix in prefixes],
        loss_proposal_class=losses["enc_loss_cls"],
        loss_proposal_l1=losses["enc_loss_bbox"],
        loss_proposal_giou=losses["enc_loss_iou"],
    )


@pytest.mark.parametrize("released", ["transdetr", "testr_polygon"], indirect=True)
def test_checkpoint_that_does_not_fit_is_refused(released):
    weights = released.weights
    embed = next(name for name in weights if name.endswith("level_embed"))
    copy = next(name for name in weights if "transformer" in name and "bbox_embed" in name)
    changes_by_message = {
        "lacks 1 tensors, such as the one for encoder.level_embed": {embed: None},
        r"level_embed is \(3, 256\), but the config needs \(4, 256\)": {embed: weights[embed][:3]},
        "has surplus.weight, which is not a key": {"surplus.weight": torch.zeros(1)},
        "differs from the tensor that it is tied to": {copy: weights[copy] + 1},
    }
    for message, change in changes_by_message.items():
        changed = {name: each for name, each in (weights | change).items() if each is not None}
        with pytest.raises(InputError, match=f"^released.pth: .*{message}"):
            convert_checkpoint({"model": changed}, released.model, "released.pth")


@pytest.mark.parametrize("released", ["transdetr", "testr_polygon"], indirect=True)
def test_converted_checkpoint_spots_from_the_command_line(released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected, config = released.expected, released.config.copy()
    image = to_bgr(expected["frames"][0] if "frames" in expected else expected["image"])
    cv2.imwrite("image.png", image)
    config.merge_from_dict({"model.test_cfg.short_side": len(image)})
    config.dump("config.py")
    # Random weights give low text scores, and the tracker would report nothing.
    confident = {
        name: 100 * each for name, each in released.weights.items() if "text_class" in name
    }
    torch.save(
        {"model": released.weights | confident, "args": argparse.Namespace(lr=1)}, "released.pth"
    )
    monkeypatch.setattr(sys, "argv", ["", "config.py", "released.pth", "converted.safetensors"])
    runpy.run_path(
        str(Path(__file__).parents[2] / "tools/convert_checkpoint.py"), run_name="__main__"
    )
    call = "spot image.png --model config.py --weights converted.safetensors --level word -o ."
    assert run_command(call.split()) == 0
    predictions = np.array([track.spans[0].polygon for track in read_result("image.json").tracks])
    if "frames" in expected:
        new_rows = expected["step0_carried"]
        boxes = expected["step0_boxes"][-1, new_rows] * ([218, 156] * 2)
        expected_polygons = boxes_to_polygons(np.c_[boxes, -expected["step0_angles"][-1, new_rows]])
    else:
        expected_polygons = expected["det_points"]
    distances = np.abs(predictions[:, None] - expected_polygons).max(axis=(2, 3))
    assert len(predictions) and distances.min(axis=1).max() < 0.1
