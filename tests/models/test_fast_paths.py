"""Every fast path, against mmcv's and torch's stock operators."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmcv.ops import RoIAlignRotated
from mmcv.ops.multi_scale_deform_attn import multi_scale_deformable_attn_pytorch

from benchmarks.transformers import use_stock_operators
from tests.models.samples import (
    KEEP_ALL,
    PAPER,
    POLYGON,
    RELEASED,
    build_tiny_model,
    compute_clip_loss,
    make_batch,
    perturb_weights,
    render_words,
)
from tests.models.simulated_gpu import simulate_gpu
from vtspot.models.ops.convolution_layouts import TrainingLayouts
from vtspot.models.ops.deformable_attention import deformable_attention
from vtspot.models.ops.dropout import apply_dropout
from vtspot.models.ops.upsampled_convolution import convolve_upsampled
from vtspot.models.spotters import TransDETR

WORDS = {0: ("ab", (30, 20, 36, 14, 0.2)), 1: ("cab", (60, 44, 44, 14, -0.3))}


def make_attention_inputs(shapes, queries, seed=0):
    torch.manual_seed(seed)
    shapes = torch.tensor(shapes)
    value = torch.randn(2, shapes.prod(1).sum(), 3, 16)
    weights = torch.rand(2, queries, 3, len(shapes), 4)
    locations = torch.rand(*weights.shape, 2) * 1.6 - 0.3
    return value.requires_grad_(), shapes, locations.requires_grad_(), weights.requires_grad_()


def compute_output_and_gradients(function, value, shapes, locations, weights):
    output = function(value, shapes, locations, weights)
    upstream = torch.linspace(-1, 1, output.numel()).view_as(output)
    return output, *torch.autograd.grad(output, (value, locations, weights), upstream)


@given(
    st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1, max_size=3),
    st.integers(1, 9),
    st.integers(0, 99),
)
def test_operator_and_its_gradients_equal_the_fallback(shapes, queries, seed):
    inputs = make_attention_inputs(shapes, queries, seed)
    actual = compute_output_and_gradients(deformable_attention, *inputs)
    reference = compute_output_and_gradients(multi_scale_deformable_attn_pytorch, *inputs)
    torch.testing.assert_close(actual, reference, atol=1e-4, rtol=1e-4)


def test_threads_give_bit_identical_results(monkeypatch):
    inputs, results = make_attention_inputs([(9, 7), (4, 3)], queries=2500), []
    for threads in 1, 3:
        monkeypatch.setattr(torch, "get_num_threads", lambda count=threads: count)
        results.append(compute_output_and_gradients(deformable_attention, *inputs))
    torch.testing.assert_close(*results, atol=0, rtol=0)


def test_operator_is_registered_correctly():
    checks = "test_schema", "test_autograd_registration", "test_faketensor"
    results = torch.library.opcheck(
        deformable_attention, make_attention_inputs([(3, 2)], 2), test_utils=checks
    )
    assert set(results.values()) == {"SUCCESS"}


def test_operator_reads_nothing_outside_its_tensors():
    value, shapes, locations, weights = make_attention_inputs([(3, 2)], 2)
    for invalid in torch.nan, torch.inf, -1e30:
        assert not deformable_attention(
            value, shapes, torch.full_like(locations, invalid), weights
        ).any()
    with pytest.raises(ValueError, match="do not match"):
        deformable_attention(value, shapes + 1, locations, weights)


@given(st.tuples(*[st.integers(1, 5)] * 2), st.tuples(*[st.integers(1, 17)] * 2))
def test_convolving_before_upsampling_equals_convolving_after(small, size):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 3, *small), (4, 3, 3, 3))]
    expected = F.conv2d(F.interpolate(inputs[0], size, mode="bilinear"), inputs[1], padding=1)
    actual, reference = (
        [each, *torch.autograd.grad(each.sin().sum(), inputs)]
        for each in (convolve_upsampled(*inputs, size), expected)
    )
    torch.testing.assert_close(actual, reference, atol=1e-3, rtol=1e-4)


@given(
    st.sampled_from([1, 3, (1, 3)]),
    st.tuples(*[st.integers(1, 3)] * 2),
    st.sampled_from([0, 1]),
    st.sampled_from([1, 2]),
    st.sampled_from([torch.channels_last, torch.contiguous_format]),
)
def test_convolutions_layout_changes_no_result(kernel, stride, padding, groups, layout):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(32, 16, kernel, stride, padding, groups=groups)
    maps = torch.randn(2, 32, 7, 10).contiguous(memory_format=layout).requires_grad_()
    with TrainingLayouts():
        result = layer(maps)
    assert result.is_contiguous(memory_format=layout)
    actual, reference = (
        [each, *torch.autograd.grad(each.sin().sum(), [maps, *layer.parameters()])]
        for each in (result, layer(maps))
    )
    torch.testing.assert_close(actual, reference, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("rate", [0.1, 0.75])
def test_dropout_zeroes_its_fraction_independently_and_keeps_the_mean(rate):
    layer, ones = torch.nn.Dropout(rate), torch.ones(401, 1001, requires_grad=True)
    torch.manual_seed(0)
    result = apply_dropout(layer, ones)
    assert result.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], 1e-4)
    # Four neighbours share a draw.
    zeros = (result == 0).flatten()[1:].view(-1, 4).float()
    assert zeros.mean(0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    torch.testing.assert_close(zeros.T.corrcoef(), torch.eye(4), atol=0.015, rtol=0)
    assert torch.equal(torch.autograd.grad(result.sum(), ones)[0], result)
    assert not torch.equal(apply_dropout(layer, ones), result)
    torch.manual_seed(0)  # As checkpointing does, to compute a frame again.
    assert torch.equal(apply_dropout(layer, ones), result)
    assert torch.equal(apply_dropout(layer.eval(), ones), ones)


@pytest.fixture(scope="module")
def recognizer():
    return perturb_weights(build_tiny_model(RELEASED)).recognizer


@given(
    st.tuples(st.integers(13, 50), st.integers(13, 50)),
    st.tuples(*[st.floats(-9, 60)] * 2, *[st.floats(0, 45)] * 2, st.floats(-4, 4)),
)
def test_pooling_equals_mmcv_on_the_upsampled_map(recognizer, size, box):
    torch.manual_seed(0)
    maps = [torch.randn(1, c, -(-size[0] // s), -(-size[1] // s)) for c, s in ((8, 4), (32, 8))]
    # Away from round numbers, where the last bit decides whether a sample lies in the image.
    boxes = np.float32([box]) + np.float32([0.0137, 0.0071, 0, 0, 0])
    with torch.no_grad():
        fused = recognizer.fuse_maps(maps)
        upsampled = F.interpolate(fused, size, mode="bilinear")
        expected = RoIAlignRotated(recognizer.bins, 1.0, aligned=False, clockwise=True)(
            upsampled, F.pad(torch.tensor(boxes), (1, 0))
        )
        torch.testing.assert_close(recognizer.pool(fused, size, boxes), expected, atol=1e-4, rtol=0)
        with simulate_gpu(recognizer, fused):
            on_gpu = recognizer.pool(fused, size, np.float32([[9, 9, 20, 5, 1], *boxes]))[1:]
        torch.testing.assert_close(on_gpu, expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(
            recognizer.recognize(maps, size, boxes), recognizer.predict_characters(expected)
        )


def run_inference(model, image):
    network = model.build_spotter().network
    if isinstance(model, TransDETR):
        scores, boxes, state, _ = network.decode_frame(image, None)
        scores, boxes, _, maps = network.decode_frame(image, state[[0, 2]])
        return (
            scores,
            boxes / 96,
            network.recognize_boxes(maps, image.shape[:2], np.float32([[30, 20, 36, 14, 0.2]])),
        )
    return network(image)


def compute_training_loss(model, image, gt):
    torch.manual_seed(0)
    if isinstance(model, TransDETR):
        return sum(compute_clip_loss(model, [image] * 3, [gt] * 3).values())
    return sum(model(make_batch(model, [image]), [gt], mode="loss").values())


@pytest.mark.parametrize("onednn", [False, torch.backends.mkldnn.is_available()])
@pytest.mark.parametrize("name", [RELEASED, POLYGON])
def test_inference_and_training_equal_those_on_stock_operators(name, onednn, monkeypatch):
    monkeypatch.setattr("vtspot.models.ops.linear.USE_ONEDNN", onednn)
    monkeypatch.setattr("vtspot.models.ops.linear.CHUNK_SIZE", 50)
    model, (image, gt) = perturb_weights(build_tiny_model(name)), render_words(WORDS)

    def run():
        loss = compute_training_loss(model, image, gt)
        return run_inference(model, image), torch.autograd.grad(loss, model.backbone.conv1.weight)

    fast = run()
    with use_stock_operators():
        torch.testing.assert_close(fast, run(), atol=2e-4, rtol=1e-3)


def test_backbone_checkpointing_changes_no_gradient():
    gradients = []
    for with_cp in False, True:
        model = perturb_weights(build_tiny_model(POLYGON, {"backbone.with_cp": with_cp})).train()
        compute_training_loss(model, *render_words(WORDS)).backward()
        gradients.append([each.grad for each in model.backbone.parameters()])
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-3)


def test_folded_batch_norm_follows_new_weights():
    model, other, (image, _) = (
        perturb_weights(build_tiny_model(POLYGON)),
        perturb_weights(perturb_weights(build_tiny_model(POLYGON))),
        render_words(WORDS),
    )
    run_inference(model, image)
    model.load_state_dict(other.state_dict())
    torch.testing.assert_close(run_inference(model, image), run_inference(other, image))
    for each in model, other:
        torch.manual_seed(1)
        perturb_weights(each.train())
    other.load_state_dict(other.state_dict())
    torch.testing.assert_close(run_inference(model, image), run_inference(other, image))


@pytest.mark.parametrize("name", [PAPER, RELEASED, POLYGON])
def test_bf16_stays_close_to_fp32(name):
    model, (image, _) = perturb_weights(build_tiny_model(name)), render_words(WORDS)
    exact = run_inference(model, image)
    model.precision = "bf16"
    mixed = run_inference(model, image)
    model.precision = "auto"
    with torch.autocast("cpu", torch.bfloat16):  # As tools/test.py --amp does.
        assert np.array_equal(run_inference(model, image)[0], mixed[0])
    assert not np.array_equal(exact[0], mixed[0])
    # Queries of nearly equal proposal scores may swap ranks.
    for actual, expected in zip(mixed[:2], exact[:2]):
        errors = np.abs(actual[:, None] - expected).reshape(len(actual), len(expected), -1).max(2)
        assert np.median(errors.min(1)) < 0.01
    assert np.abs(mixed[2][0, 0] - exact[2][0, 0]).max() < 0.02


@pytest.mark.parametrize("name", [PAPER, RELEASED, POLYGON])
def test_mixed_precision_trains_with_nearly_the_same_loss(name):
    # All proposals and all tracks are kept, so that rounding cannot choose others.
    changes = {"guidance.num_queries": 120} if name == POLYGON else KEEP_ALL
    # Under 16 channels, oneDNN's AVX-512 gradient of a strided 1x1 convolution corrupts the heap.
    wider = {"backbone.stem_channels": 16, "backbone.base_channels": 16, "neck.in_channels": [32]}
    wider |= {} if name == POLYGON else {"recognizer.in_channels": [16, 32]}
    model, example = build_tiny_model(name, changes | wider).train(), render_words(WORDS)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = compute_training_loss(model, *example)
    mixed.backward()
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.requires_grad)
    assert mixed.item() == pytest.approx(compute_training_loss(model, *example).item(), 0.02)
