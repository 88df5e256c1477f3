"""Measure a model's frames per second on a video, without decoding and model loading."""

import json
import time
from itertools import islice
from statistics import median
from typing import Any

import torch
from mmengine.config import Config
from mmengine.registry import DefaultScope

from vtspot.apis import inference_spotter, init_model
from vtspot.cli.options import parse_positive_integer
from vtspot.cli.tools import build_config_parser, read_config, run_tool
from vtspot.errors import UsageError
from vtspot.io.sources import open_source
from vtspot.registry import MODELS
from vtspot.tracking.build import is_light


def build_untrained_model(config: Config, device: str) -> Any:
    if is_light(config.model):
        raise UsageError("--random-weights needs a torch model")
    with DefaultScope.overwrite_default_scope(config.default_scope):
        model = MODELS.build(config.model).to(device).eval()
    model.cfg = config
    return model


def main() -> None:
    parser = build_config_parser(__doc__)
    add = parser.add_argument
    add("video", help="a video or a directory of frames")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("--checkpoint", help="(default: the model's own weights)")
    weights.add_argument("--random-weights", action="store_true", help="time an untrained model")
    add("--device", default="cpu")
    add(
        "--frames",
        type=parse_positive_integer,
        default=50,
        help="from the start of the video (default: 50)",
    )
    add(
        "--warmup",
        type=parse_positive_integer,
        default=5,
        help="frames to run before timing (default: 5)",
    )
    add("--repeat", type=parse_positive_integer, default=3, help="timed runs (default: 3)")
    add("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    config = read_config(args)
    images = [frame.image for frame in islice(open_source(args.video), args.frames)]
    if args.random_weights:
        model = build_untrained_model(config, args.device)
    else:
        model = init_model(config, args.checkpoint, args.device)

    inference_spotter(model, images[: args.warmup])
    rates = []
    for _ in range(args.repeat):
        # The result holds NumPy arrays, so a GPU has finished when the call returns.
        start = time.perf_counter()
        result = inference_spotter(model, images)
        rates.append(len(images) / (time.perf_counter() - start))

    height, width = images[0].shape[:2]
    report = {
        "fps": median(rates),
        "runs": rates,
        "frames": len(images),
        "tracks": len(result.tracks),
    }
    summary = (
        f"{median(rates):.2f} frames/s ({min(rates):.2f} to {max(rates):.2f}) on {args.device}: "
        f"{len(images)} frames of {width}x{height}, {len(result.tracks)} tracks"
    )
    if torch.cuda.is_initialized():
        report["gpu_memory_mib"] = torch.cuda.max_memory_allocated(args.device) >> 20
        summary += f", {report['gpu_memory_mib']} MiB of GPU memory"
    print(json.dumps(report) if args.json else summary)


if __name__ == "__main__":
    run_tool(main)
