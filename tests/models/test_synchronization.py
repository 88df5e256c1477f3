"""How often the host waits for a GPU, counted on a simulated one."""

import numpy as np
import pytest
import torch
from mmdet.structures import TrackDataSample

from tests.models.samples import (
    KEEP_ALL,
    PAPER,
    POLYGON,
    RELEASED,
    build_tiny_model,
    make_batch,
    render_words,
)
from tests.models.simulated_gpu import GPU, simulate_gpu
from vtspot import config_path
from vtspot.datasets.targets import collate_with_targets
from vtspot.engine import load_model

# For a clip of 8 frames, with the paper's 6 encoder and 6 decoder layers.
MAX_SYNCHRONIZATIONS = 20


def make_training_step():
    """Return a model, a clip and its sample. A word enters in each frame, and one is ignored."""
    layers = {"encoder.num_layers": 6, "decoder.num_layers": 6}
    model = build_tiny_model(PAPER, KEEP_ALL | layers).train()
    words = [(index, ("go", (16 + 8 * index, 6 * index + 6, 24, 8, 0.1))) for index in range(9)]
    images, frames = zip(*(render_words(dict(words[: count + 2])) for count in range(8)))
    for frame in frames:
        frame.gt_instances.ignored[0] = True
    item = dict(data_samples=TrackDataSample(video_data_samples=list(frames)))
    collate_with_targets(list, model.target_builders, [item])
    return model, make_batch(model, images)[None], [item["data_samples"]]


def test_simulation_counts_each_kind_of_synchronization():
    tensor = torch.arange(4.0)
    with simulate_gpu(torch.nn.Identity(), tensor) as gpu:
        doubled = tensor * 2
        doubled[torch.arange(2).to(GPU, non_blocking=True)].sum(), torch.arange(2).tolist()
        assert not gpu.synchronizations
        bool(doubled.any()), doubled[doubled > 0], doubled[[0]], doubled.new_tensor([1])
        doubled.cpu().tolist(), torch.tensor([1], device=doubled.device), doubled.nonzero()
    assert gpu.synchronizations.total() == 7


def test_training_step_synchronizes_about_once_per_frame_and_equals_the_cpu():
    model, clip, samples = make_training_step()
    with simulate_gpu(model, clip) as gpu:
        losses = model(clip, samples, mode="loss")
    assert gpu.synchronizations["cpu in copy_to_cpu"] == 8
    assert gpu.synchronizations.total() <= MAX_SYNCHRONIZATIONS, gpu.synchronizations
    model.encoder._grid_cache.clear()
    torch.testing.assert_close(losses, model(clip, samples, mode="loss"), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "name", [RELEASED, POLYGON, "transdetr/transdetr-nano.py", "testr/testr-nano.py"]
)
def test_inference_synchronizes_only_to_fetch_its_results(name):
    model = load_model(config_path(name)) if "nano" in name else build_tiny_model(name).eval()
    image = np.zeros((64, 96, 3), np.uint8)
    network = model.build_spotter().network
    with simulate_gpu(model) as gpu:
        if name.startswith("testr"):
            network(image)
            expected = {"cpu in copy_to_arrays": 1}
        else:
            _, boxes, state, _ = network.decode_frame(image, None)
            maps = network.decode_frame(image, state[np.arange(2)])[3]
            network.recognize_boxes(maps, (64, 96), boxes)
            expected = {"cpu in copy_to_arrays": 2, "cpu in recognize_boxes": 1}
    assert gpu.synchronizations == expected


def test_pooling_on_a_gpu_builds_nothing_larger_than_the_map():
    recognizer, features = build_tiny_model(PAPER).recognizer, torch.zeros(1, 32, 200, 333)
    with simulate_gpu(recognizer, features) as gpu:
        recognizer.pool(features, (800, 1333), np.float32([[600, 400, 130, 40, 0.2]] * 10))
    assert gpu.largest_tensor_size == features.numel()
    assert not gpu.synchronizations
