import numpy as np
import pytest
import torch
from mmdet.structures import TrackDataSample

from tests.models.samples import (
    KEEP_ALL,
    PAPER,
    RELEASED,
    build_tiny_model,
    compute_clip_loss,
    make_batch,
    make_config,
    make_frames,
    make_sample,
    overfit,
    perturb_weights,
    render_text,
    render_words,
)
from vtspot.errors import UsageError
from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import order_corners
from vtspot.registry import MODELS
from vtspot.tracking import ExportedTransDETR
from vtspot.tracking.build import as_video_spotter

CLIP = [
    {5: ("go", (28, 18, 32, 16, 0.0))},
    {5: ("go", (34, 20, 32, 16, 0.1)), 9: ("taxi", (62, 46, 48, 16, -0.3))},
    {9: ("taxi", (56, 44, 48, 16, -0.3))},
]


def render_clip(clip):
    return [list(each) for each in zip(*map(render_words, clip))]


def get_frame_outputs(model, clip):
    calls = []
    model.temporal_loss.register_forward_pre_hook(lambda _, arguments: calls.append(arguments[0]))
    compute_clip_loss(model, *render_clip(clip))
    return calls[0]


@pytest.mark.parametrize("degrees", [0, 30, -44, -46, -60, 60, 90, 135, 180])
def test_tilted_word_is_cropped_upright(degrees):
    model = build_tiny_model(PAPER, {"recognizer.bins": (16, 48)})
    image, gt = render_words({0: ("Left", (48, 48, 72, 24, np.radians(degrees)))}, size=(96, 96))
    if abs(degrees) <= 90:  # As data sets give it, with corners ordered by the axes.
        gt.gt_instances.polygons = [order_corners(gt.gt_instances.polygons[0].reshape(4, 2))]
    pixels = torch.tensor(image[None, None, ..., 0]).float()
    crop = model.recognizer.pool(pixels, (96, 96), model.get_targets(gt).rotated_boxes.numpy())
    assert np.corrcoef(crop.ravel(), render_text("Left", 48, 16)[..., 0].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", [PAPER, RELEASED])
def test_last_frames_loss_reaches_the_first_frames_queries(name):
    model = build_tiny_model(name, KEEP_ALL)
    frames = get_frame_outputs(model, CLIP)
    losses = model.temporal_loss(frames[-1:], model.box_loss)
    [gradient] = torch.autograd.grad(sum(losses.values()), frames[0].state.outputs)
    assert (gradient.abs().sum(1) > 0).sum() == 1
    assert [len(frame.state.outputs) for frame in frames] == [6, 7, 8]


def test_track_query_survives_absence_of_its_text_in_training():
    frames = get_frame_outputs(build_tiny_model(PAPER, KEEP_ALL), [CLIP[0], {}, CLIP[0]])
    assert frames[1].matches.tolist() == [[-1] * 7] * 2
    assert frames[2].matches.tolist() == [[-1] * 6 + [0]] * 2
    assert [frame.track_ids.max() for frame in frames] == [5, 5, 5]


@pytest.mark.parametrize("name", [PAPER, RELEASED])
def test_clip_without_text_trains(name):
    model = build_tiny_model(name)
    losses = compute_clip_loss(model, *render_clip([{}, {}]))
    sum(losses.values()).backward()
    assert {key for key, loss in losses.items() if loss != 0} == {"d0.loss_cls", "loss_cls"}
    assert model.backbone.conv1.weight.grad.isfinite().all()


def test_padded_batch_of_clips_is_normalized_once_by_all_its_texts():
    model, words = build_tiny_model(PAPER, KEEP_ALL).eval(), []
    clips = [render_clip(CLIP[:2]), [[each] * 2 for each in render_words(CLIP[0], size=(40, 72))]]
    first, second = (compute_clip_loss(model, *clip) for clip in clips)
    inputs = [torch.tensor(np.stack(images)).permute(0, 3, 1, 2) for images, _ in clips]
    samples = [TrackDataSample(video_data_samples=gts) for _, gts in clips]
    model.recognizer.decoder.register_forward_pre_hook(lambda _, given: words.append(len(given[1])))
    padded = model.data_preprocessor(dict(inputs=inputs, data_samples=samples), training=True)
    expected = {name: (3 * first[name] + 2 * second[name]) / 5 for name in first}
    torch.testing.assert_close(model(**padded, mode="loss"), expected)
    assert words == [5]


def test_tensor_mode_returns_raw_outputs_of_each_frame():
    model, (images, _) = perturb_weights(build_tiny_model(PAPER)), render_clip(CLIP)
    logits, boxes, angles = model(make_batch(model, images)[None])
    assert (logits.shape, boxes.shape, angles.shape) == (
        (1, 3, 2, 6),
        (1, 3, 2, 6, 4),
        logits.shape,
    )
    scores = model.build_spotter().network.decode_frame(images[1], None)[0]
    np.testing.assert_allclose(logits[0, 1, -1].detach().sigmoid(), scores, atol=1e-5)
    with pytest.raises(UsageError, match="mode='spot'"):
        model(images[0], mode="spot")


def test_mirrored_text_has_box_loss_but_no_text_loss():
    images, gts = render_clip(CLIP[:1])
    gts[0].set_metainfo(dict(flip=True))
    losses = compute_clip_loss(build_tiny_model(PAPER), images, gts)
    assert losses["loss_text"] == 0 < losses["loss_bbox"]


def test_checkpointing_changes_no_gradient():
    gradients = []
    for checkpointed in False, True:
        model = build_tiny_model(PAPER, {"checkpoint_frames": checkpointed, **KEEP_ALL}).train()
        sum(compute_clip_loss(model, *render_clip(CLIP)).values()).backward()
        gradients.append(model.backbone.conv1.weight.grad)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "length"), [(PAPER, 8), ("transdetr/transdetr_pvt-s_icdar2015.py", 1)]
)
def test_full_models_take_a_training_step(name, length):
    model = MODELS.build(make_config(name, KEEP_ALL).model).train()
    clip = [{0: ("go", (24 + index, 16, 32, 16, 0.1))} for index in range(length)]
    images, gts = zip(*(render_words(words, size=(40, 64)) for words in clip))
    sum(compute_clip_loss(model, images, list(gts)).values()).backward()
    unused = [
        key for key, each in model.named_parameters() if each.requires_grad and each.grad is None
    ]
    assert all(key.startswith("interaction") and length == 1 for key in unused)
    before = model.decoder.empty_queries.clone()
    torch.optim.SGD(model.parameters(), 1e-3).step()
    assert all(each.isfinite().all() for each in model.parameters())
    assert not torch.equal(before, model.decoder.empty_queries)


@pytest.fixture(scope="module")
def trained_model():
    changes = {"decoder.num_layers": 1, "recognizer.decoder.max_length": 5, **KEEP_ALL}
    model, clip = build_tiny_model(PAPER, changes).train(), render_clip(CLIP)
    return overfit(model, lambda: compute_clip_loss(model, *clip), steps=240, rate=4e-3)


def assert_tracks_clip(tracks):
    spans = [(track.text, [index for index, _ in track.frames()]) for track in tracks]
    assert spans == [("go", [0, 1]), ("taxi", [1, 2])]
    for track, row in zip(tracks, (0, -1)):
        for index, span in track.frames():
            expected = render_words(CLIP[index])[1].gt_instances.polygons[row].reshape(4, 2)
            assert Overlap([span.polygon], [expected]).iou[0, 0] > 0.7


def test_tiny_model_learns_a_clip_with_its_text(trained_model):
    for _ in range(2):
        assert_tracks_clip(list(trained_model.build_spotter()(make_frames(render_clip(CLIP)[0]))))


def test_predict_mode_keeps_track_ids_through_a_clip(trained_model):
    images, samples = render_clip(CLIP)
    batch = dict(
        inputs=[torch.tensor(np.stack(images)).permute(0, 3, 1, 2)],
        data_samples=[TrackDataSample(video_data_samples=samples)],
    )
    [clip] = trained_model.test_step(batch)
    predictions = [frame.pred_instances for frame in clip.video_data_samples]
    ids = [dict(zip(each.texts, each.instances_ids.tolist())) for each in predictions]
    assert ids == [dict(go=0), dict(go=0, taxi=1), dict(taxi=1)]


def test_image_is_resized_by_test_cfg_and_predicted_in_its_own_pixels(trained_model):
    image = render_words(CLIP[0])[0].repeat(2, axis=0).repeat(2, axis=1)
    batch = dict(
        inputs=[torch.tensor(image).permute(2, 0, 1)], data_samples=[make_sample((128, 192))]
    )
    [sample] = trained_model.test_step(batch)
    assert sample.pred_instances.texts == ["go"]
    center = sample.pred_instances.polygons[0].reshape(4, 2).mean(0)
    np.testing.assert_allclose(center, [56, 36], atol=4)


def test_same_weights_run_frame_by_frame_under_a_tracker(trained_model):
    changes = {"decoder.num_layers": 1, "recognizer.decoder.max_length": 5}
    model = build_tiny_model(
        "transdetr/ablations/transdetr_r50_icdar2015_iou-tracker.py", changes
    ).eval()
    model.load_state_dict(trained_model.state_dict())
    tracker = as_video_spotter(model, dict(costs=[dict(type="IoUCost")], every_frame=True))
    [track] = tracker(make_frames(render_clip(CLIP[:1] * 3)[0]))
    assert (track.text, track.frame_count) == ("go", 3)


def test_exported_model_tracks_the_clip(trained_model, tmp_path):
    trained_model.export(tmp_path)
    assert_tracks_clip(list(ExportedTransDETR(tmp_path)(make_frames(render_clip(CLIP)[0]))))


def test_exported_release_equals_torch_at_any_size_and_count_of_tracks(tmp_path):
    model = perturb_weights(build_tiny_model(RELEASED))
    model.export(tmp_path)
    networks, states = (
        (model.build_spotter().network, ExportedTransDETR(tmp_path).network),
        [None, None],
    )
    rng = np.random.default_rng(0)
    for step, rows in enumerate([[1], [0, 2, 6], [6, 7, 8], [3, 7, 8], [8], [5, 6], [0]]):
        size = (45, 83) if step < 5 else (70, 52)
        image, results = rng.integers(0, 255, (*size, 3), np.uint8), []
        for index, network in enumerate(networks):
            scores, boxes, state, features = network.decode_frame(image, states[index])
            results.append((scores, boxes, network.recognize_boxes(features, size, boxes[rows])))
            states[index] = state[rows]
        torch.testing.assert_close(*results, atol=2e-4, rtol=2e-4)


def test_backbone_that_traces_to_one_size_is_not_exported(tmp_path):
    stages = dict(num_layers=[1, 1], num_heads=[1, 2], sr_ratios=[4, 2], patch_sizes=[4, 2])
    pvt = dict(
        type="mmdet.PyramidVisionTransformer", embed_dims=8, num_stages=2, strides=[4, 2], **stages
    )
    model = build_tiny_model(
        RELEASED, {"backbone": dict(pvt, out_indices=(0, 1), _delete_=True)}
    ).eval()
    with pytest.raises(UsageError, match="PyramidVisionTransformer, cannot be exported"):
        model.export(tmp_path)
    assert not list(tmp_path.iterdir())
