"""Train a model."""

from pathlib import Path

from mmengine.config import Config

from vtspot.cli.tools import build_runner_parser, read_runner_config, run_tool
from vtspot.errors import InputError, UsageError


def set_start_checkpoint(config: Config, resume: str | None, latest: str | None) -> None:
    """Set the checkpoint to resume from. Refuse to overwrite the checkpoints of another run."""
    if not resume and config.get("resume"):
        resume = config.get("load_from") or "auto"
    start = latest if resume == "auto" else resume
    if latest and not (start and Path(start).parent.resolve() == Path(latest).parent.resolve()):
        raise UsageError(
            f"{config.work_dir} holds an earlier run, up to {Path(latest).name}; "
            "continue with a bare --resume, give another --work-dir, or delete it"
        )
    # With nothing to resume yet, a fine-tuning config still starts from its own `load_from`.
    config.resume, config.load_from = bool(start), start or config.get("load_from")


def main() -> None:
    parser = build_runner_parser(__doc__)
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="resume from a checkpoint, or from the latest in the work directory, if any",
    )
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the rate by the total batch size"
    )
    parser.add_argument(
        "--no-validate", action="store_true", help="train on all data, with no validation"
    )
    args = parser.parse_args()
    config = read_runner_config(args)
    if not config.get("train_dataloader"):
        raise InputError(args.config, "has no train_dataloader, so there is nothing to train on")
    if args.auto_scale_lr and "base_batch_size" not in config.get("auto_scale_lr", {}):
        raise UsageError("--auto-scale-lr needs auto_scale_lr.base_batch_size in the config")

    from mmengine.device import get_device

    from vtspot.engine import Runner, find_latest_checkpoint
    from vtspot.engine.validation import disable_validation

    if args.no_validate:
        disable_validation(config)
    if args.amp:
        config.optim_wrapper.type = (
            "BF16OptimWrapper" if get_device() == "cpu" else "AmpOptimWrapper"
        )
    if args.auto_scale_lr:
        config.auto_scale_lr.enable = True
    set_start_checkpoint(config, args.resume, find_latest_checkpoint(config.work_dir))
    Runner.from_cfg(config).train()


if __name__ == "__main__":
    run_tool(main)
