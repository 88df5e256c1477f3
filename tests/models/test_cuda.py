"""What a GPU computes, against what a CPU does."""

import copy
import warnings

import numpy as np
import pytest
import torch
from mmcv.ops.multi_scale_deform_attn import MultiScaleDeformableAttnFunction

from tests.models.samples import (
    BEZIER,
    KEEP_ALL,
    PAPER,
    POLYGON,
    RELEASED,
    build_tiny_model,
    perturb_weights,
    render_words,
)
from tests.models.test_fast_paths import (
    WORDS,
    compute_output_and_gradients,
    compute_training_loss,
    make_attention_inputs,
    run_inference,
)
from tests.models.test_synchronization import MAX_SYNCHRONIZATIONS, make_training_step
from vtspot import PACKAGE_ROOT
from vtspot.apis import VideoTextInferencer
from vtspot.models.ops.deformable_attention import deformable_attention

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
MODELS = [PAPER, RELEASED, POLYGON, BEZIER]


@pytest.fixture(autouse=True)
def disable_tf32(monkeypatch):
    """By default, cuDNN rounds what it multiplies to 10 bits."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def test_cpu_attention_and_its_gradients_equal_the_cuda_kernel():
    def run_kernel(value, shapes, locations, weights):
        cells = shapes.prod(1)
        inputs = value, shapes, cells.cumsum(0) - cells, locations, weights
        return MultiScaleDeformableAttnFunction.apply(*(each.cuda() for each in inputs), 64).cpu()

    inputs = make_attention_inputs([(19, 27), (10, 14), (1, 3)], queries=50)
    actual, reference = (
        compute_output_and_gradients(each, *inputs) for each in (deformable_attention, run_kernel)
    )
    torch.testing.assert_close(actual, reference, atol=1e-4, rtol=1e-4)


def test_pooling_and_its_gradient_equal_the_cpu():
    recognizer, results = build_tiny_model(RELEASED).recognizer, []
    fused = torch.randn(1, 32, 12, 17, requires_grad=True)
    boxes = np.random.default_rng(0).uniform([-9, -9, 0, 0, -4], [70, 50, 45, 45, 4], (40, 5))
    for device in "cpu", "cuda":
        pooled = recognizer.pool(fused.to(device), (47, 66), boxes.astype(np.float32)).cpu()
        results.append([pooled, *torch.autograd.grad(pooled.square().sum(), fused)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_outputs_losses_and_gradients_equal_those_on_a_cpu(name):
    model, (image, gt) = (
        perturb_weights(build_tiny_model(name, KEEP_ALL if name in MODELS[:2] else {})),
        render_words(WORDS),
    )

    def run(model, device):
        predictions = run_inference(model.to(device), image)
        loss = compute_training_loss(model.train(), image, gt.to(device))
        return (
            predictions,
            loss.cpu(),
            torch.autograd.grad(loss, model.backbone.conv1.weight)[0].cpu(),
        )

    torch.testing.assert_close(
        run(copy.deepcopy(model), "cuda"), run(model, "cpu"), atol=2e-4, rtol=1e-3
    )


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("name", MODELS)
def test_mixed_precision_trains_with_nearly_the_same_loss(name, precision):
    # All proposals and all tracks are kept, so that rounding cannot choose others.
    changes = KEEP_ALL if name in MODELS[:2] else {"guidance.num_queries": 120}
    model, (image, gt) = build_tiny_model(name, changes).cuda().train(), render_words(WORDS)
    with torch.autocast("cuda", precision):
        mixed = compute_training_loss(model, image, gt.cuda())
    mixed.backward()
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.requires_grad)
    assert mixed.item() == pytest.approx(
        compute_training_loss(model, image, gt.cuda()).item(), 0.02
    )


@pytest.mark.parametrize("name", ["transdetr-nano", "testr-nano"])
def test_nano_model_finds_the_same_tracks(name):
    demo = PACKAGE_ROOT.parent / "demo" / "demo.mp4"
    expected, predictions = (
        VideoTextInferencer(name, device=d)(demo).tracks for d in ("cpu", "cuda:0")
    )
    assert [(t.text, t.frame_count) for t in predictions] == [
        (t.text, t.frame_count) for t in expected
    ]
    assert predictions
    for actual, reference in zip(predictions, expected):
        np.testing.assert_allclose(actual.spans[-1].polygon, reference.spans[-1].polygon, atol=0.1)


@pytest.mark.parametrize("name", MODELS)
def test_default_precision_is_close_to_fp32(name, monkeypatch):
    monkeypatch.delenv("VTSPOT_FP32")
    model, (image, _) = perturb_weights(build_tiny_model(name)).cuda(), render_words(WORDS)
    expected = run_inference(model, image)[0]
    model.precision = "auto"
    scores = run_inference(model, image)[0]
    assert not np.array_equal(scores, expected)
    np.testing.assert_allclose(np.sort(scores), np.sort(expected), atol=0.02)


def test_encoder_replays_as_a_cuda_graph():
    model = perturb_weights(build_tiny_model(PAPER)).cuda()
    images, graph = torch.zeros(1, 3, 64, 96, device="cuda"), torch.cuda.CUDAGraph()
    with torch.no_grad():
        model.encode(images)  # Fills the caches.
        with torch.cuda.graph(graph):
            tokens = model.encode(images)[1].tokens
        images.normal_()
        graph.replay()
        torch.testing.assert_close(tokens, model.encode(images)[1].tokens, atol=1e-4, rtol=1e-4)


def test_training_step_synchronizes_rarely():
    model, clip, samples = make_training_step()
    model.cuda()(clip.cuda(), samples, mode="loss")
    clip = clip.cuda()
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            sum(model(clip, samples, mode="loss").values()).backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    count = sum("synchronizing CUDA operation" in str(each.message) for each in caught)
    # The simulation sees neither the backward pass nor the inside of a kernel's wrapper.
    assert 8 <= count <= 3 * MAX_SYNCHRONIZATIONS
