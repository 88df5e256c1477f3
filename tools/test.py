"""Score a model on a test set."""

import json
from pathlib import Path

from mmengine.config import Config

from vtspot.cli.tools import build_runner_parser, read_runner_config, run_tool
from vtspot.errors import UsageError
from vtspot.io.files import write_atomically
from vtspot.tracking.build import is_light

PLAIN_PIPELINE = [
    {"type": "LoadImageFromFile", "color_type": "color_ignore_orientation"},
    {"type": "LoadOCRAnnotations", "with_polygon": True, "with_text": True},
    {"type": "PackTextDetInputs", "meta_keys": ("img_path", "ori_shape", "img_shape")},
]


def use_split(config: Config, directory: Path) -> None:
    """Test on a prepared directory. The config's pipeline and metric stay if they suit its kind."""
    has_videos = (directory / "videos").is_dir()
    configured = (config.get("test_dataloader") or {}).get("dataset", {})
    kind = "VideoText" if has_videos else "ImageText"
    dataset = {"type": f"{kind}Dataset", "data_root": str(directory), "test_mode": True}
    if not has_videos:
        dataset["pipeline"] = configured.get("pipeline") or PLAIN_PIPELINE
    sampler = {"type": "DefaultSampler", "shuffle": False, "round_up": False}
    config.test_dataloader = {"dataset": dataset, "sampler": sampler}
    config.test_cfg = {"type": "VideoTestLoop" if has_videos else "TestLoop"}
    metric = config.get("test_evaluator") or {}
    if "type" in configured and configured["type"].endswith("VideoTextDataset") != has_videos:
        metric = {}
    if isinstance(metric, dict):  # Options from --cfg-options come without a type.
        config.test_evaluator = {"type": f"{kind}Metric", **metric}


def main() -> None:
    parser = build_runner_parser(__doc__)
    parser.add_argument(
        "checkpoint",
        nargs="?",
        help="or a directory of exported networks (default: the model's own)",
    )
    parser.add_argument("--data", type=Path, help="a prepared split, instead of the config's")
    parser.add_argument("--out-dir", help="write each result there, for `vtspot eval` or `convert`")
    parser.add_argument("--show-dir", help="write each video or image there, with its text drawn")
    args = parser.parse_args()
    config = read_runner_config(args)
    if args.data:
        use_split(config, args.data)
    if not config.get("test_dataloader"):
        raise UsageError(f"{args.config} has no test set; name a prepared one with --data")

    from vtspot.engine import Runner, get_default_weights
    from vtspot.engine.validation import disable_validation

    disable_validation(config)
    config.resume = False
    if is_light(config.model):
        config.model = {"type": "LightModel", "spotter": config.model, "weights": args.checkpoint}
        config.load_from = None
        # Exported graphs use as many threads as OpenCV, which the Runner would keep to one.
        thread_count = -1 if args.launcher == "none" else 0
        config.merge_from_dict({"env_cfg.mp_cfg.opencv_num_threads": thread_count})
    else:
        config.load_from = args.checkpoint or get_default_weights(config)
    if args.amp:
        config.test_cfg.fp16 = True
    config.custom_hooks = list(config.get("custom_hooks") or []) + [
        {"type": "SaveResultsHook", "output_dir": directory, "formats": [name]}
        for directory, name in ((args.out_dir, "json"), (args.show_dir, "overlay"))
        if directory
    ]
    runner = Runner.from_cfg(config)
    scores = runner.test()
    if runner.rank == 0:
        with write_atomically(Path(runner.work_dir, "scores.json")) as path:
            path.write_text(json.dumps(scores, indent=1, default=float) + "\n")


if __name__ == "__main__":
    run_tool(main)
