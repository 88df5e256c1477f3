"""Time TransDETR and TESTR against the same models on stock mmcv and mmdet operators.

The weights are random, which does not change the work done. TransDETR tracks and recognizes
a fixed number of words. Times are wall-clock.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from mmcv.ops import MultiScaleDeformableAttention, RoIAlignRotated
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.optim import AmpOptimWrapper, OptimWrapper
from mmengine.structures import InstanceData

from vtspot.apis.zoo import load_config
from vtspot.datasets.targets import build_targets
from vtspot.geometry.polygons import get_bounds
from vtspot.geometry.rotated import boxes_to_polygons
from vtspot.models.heads import roi_recognizer
from vtspot.models.layers import MultiScaleEncoder, mlp
from vtspot.models.layers.attention import DeformableAttention
from vtspot.models.spotters import TransDETR, base
from vtspot.registry import MODELS

CONFIGS = "transdetr_r50_icdar2015", "transdetr-released", "testr_r50_polygon_totaltext"
WORD_COUNT = 10
GPU_WARM_UP_STEPS = 3


def _run_stock_attention(self: Any, query: Any, value: Any, **arguments: Any) -> Any:
    return MultiScaleDeformableAttention.forward(self, query, value=value, **arguments)


def _pool_upsampled_map(features: Any, size: Any, boxes: np.ndarray, bins: Any) -> Any:
    upsampled = F.interpolate(features.float(), size, mode="bilinear").contiguous()
    roi_align = RoIAlignRotated(bins, 1.0, aligned=False, clockwise=True)
    return roi_align(upsampled, F.pad(upsampled.new_tensor(boxes), (1, 0)))


@contextmanager
def use_stock_operators() -> Iterator[None]:
    """Replace each fast path by mmcv's attention and RoI align, and torch's plain layers."""
    replacements = [
        *((module, "is_eager_cpu", lambda _: False) for module in (mlp, base, roi_recognizer)),
        (DeformableAttention, "forward", _run_stock_attention),
        (roi_recognizer, "pool_rotated_boxes", _pool_upsampled_map),
        (MultiScaleEncoder, "_get_cached_grid", MultiScaleEncoder._build_grid),
        (base.DeformableSpotter, "extract_stages", lambda self, x: self.backbone(x.contiguous())),
    ]
    with ExitStack() as patches:
        for replacement in replacements:
            patches.enter_context(patch.object(*replacement))
        yield


def get_word_boxes(height: int, width: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    centres = rng.uniform(0.1, 0.9, (WORD_COUNT, 2)) * [width, height]
    sizes = np.tile([width / 10, height / 20], (WORD_COUNT, 1))
    return np.c_[centres, sizes, rng.uniform(-0.3, 0.3, WORD_COUNT)].astype(np.float32)


def prepare_inference(model: Any, image: np.ndarray) -> Callable[[], object]:
    network, size = model.eval().build_spotter().network, (image.shape[0], image.shape[1])
    if not isinstance(model, TransDETR):
        return lambda: network(image)
    tracks, boxes = (
        network.decode_frame(image, None)[2][np.arange(WORD_COUNT)],
        get_word_boxes(*size),
    )
    return lambda: network.recognize_boxes(network.decode_frame(image, tracks)[3], size, boxes)


def prepare_training(model: Any, image: np.ndarray) -> Callable[[], object]:
    """A step on one image, which for TransDETR is a clip of one frame."""
    polygons = boxes_to_polygons(get_word_boxes(*image.shape[:2]))
    gt = InstanceData(
        polygons=list(polygons),
        bboxes=torch.tensor(np.array([get_bounds(polygon) for polygon in polygons])),
        texts=["example"] * WORD_COUNT,
        ignored=torch.zeros(WORD_COUNT, dtype=torch.bool),
        instances_ids=torch.arange(WORD_COUNT),
    )
    sample = DetDataSample(metainfo={"img_shape": image.shape[:2]}, gt_instances=gt)
    inputs = model.normalize_image(image).contiguous()
    sample.targets = build_targets(sample, model.target_builders)
    if isinstance(model, TransDETR):
        inputs, sample = inputs[None], TrackDataSample(video_data_samples=[sample])
        model.checkpoint_frames = False
    optimizer = torch.optim.AdamW(model.train().parameters(), 1e-6)
    # A scale that is too high would skip the optimizer's steps, and their time with them.
    wrapper = (
        AmpOptimWrapper({"init_scale": 1.0}, optimizer=optimizer)
        if model.precision == "auto"
        else OptimWrapper(optimizer)
    )

    def step() -> None:
        with wrapper.optim_context(model):
            loss = model.parse_losses(model(inputs, [sample], mode="loss"))[0]
        wrapper.update_params(loss)

    return step


def measure_seconds(prepare: Callable, model: Any, size: tuple[int, int], repeats: int) -> float:
    """Return the least time on a CPU, and the median on a GPU."""
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    is_gpu = model.device.type == "cuda"
    prepare(model, image[:96, :128])()  # Compiles the kernels.
    run, times = prepare(model, image), []
    for _ in range(repeats + GPU_WARM_UP_STEPS if is_gpu else repeats):
        start = time.perf_counter()
        run()
        if is_gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[GPU_WARM_UP_STEPS:]) if is_gpu else min(times)


def compare_with_stock(task: str, model: Any, size: tuple[int, int], repeats: int) -> Iterator[str]:
    """Yield a table row for each precision that the device has."""
    prepare = prepare_inference if task == "inference" else prepare_training
    model.precision = "fp32"
    with use_stock_operators():
        stock = measure_seconds(prepare, model, size, repeats)
    has_mixed = model.device.type == "cuda" or (
        task == "inference" and torch.cpu._is_avx512_bf16_supported()
    )
    for precision in ["fp32", "mixed"] if has_mixed else ["fp32"]:
        model.precision = "auto" if precision == "mixed" else precision
        optimized = measure_seconds(prepare, model, size, repeats)
        yield f"{task}, {precision} | {stock:.3g} | {optimized:.3g} | {stock / optimized:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=CONFIGS, help="configs, or their names")
    parser.add_argument("--size", type=int, nargs=2, default=(800, 1333), metavar=("H", "W"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, help="(default: 2 on a CPU, 10 on a GPU)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", choices=["inference", "training"])
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU")
    torch.set_num_threads(args.threads)
    repeats = args.repeats or (10 if args.device == "cuda" else 2)
    print("| Model | Task | Stock fp32, s | vtspot, s | Ratio |\n|---|---|---|---|---|")
    for name in args.models:
        model = MODELS.build(load_config(name).model).to(args.device)
        for task in [args.only] if args.only else ["inference", "training"]:
            for row in compare_with_stock(task, model, args.size, repeats):
                print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
