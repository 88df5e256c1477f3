"""The arguments and error handling that the scripts in tools/ share."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from mmengine.config import Config, DictAction

from vtspot.apis.zoo import load_config
from vtspot.errors import InputError, VtspotError

from .terminal import print_error


def build_config_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("config", help="a config file, or a name from `vtspot models`")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action=DictAction,
        default={},
        metavar="KEY=VALUE",
        help="override settings of the config, as in optim_wrapper.optimizer.lr=1e-4",
    )
    return parser


def build_runner_parser(description: str | None) -> argparse.ArgumentParser:
    parser = build_config_parser(description)
    parser.add_argument("--work-dir", help="for logs and checkpoints (work_dirs/<config's name>)")
    parser.add_argument("--amp", action="store_true", help="mixed precision; bfloat16 on a CPU")
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local-rank", "--local_rank", default="0", help="set by the launcher")
    return parser


def read_config(args: argparse.Namespace) -> Config:
    config = load_config(args.config)
    config.merge_from_dict(args.cfg_options)
    config.setdefault("default_scope", "vtspot")
    return config


def read_runner_config(args: argparse.Namespace) -> Config:
    os.environ.setdefault("LOCAL_RANK", args.local_rank)
    config = read_config(args)
    config.launcher = args.launcher
    default = f"work_dirs/{Path(config.filename).stem}"
    config.work_dir = args.work_dir or config.get("work_dir") or default
    return config


def run_tool(main: Callable[[], None]) -> None:
    """Run a script, and print a `VtspotError` as one line instead of a traceback."""
    try:
        main()
    except VtspotError as error:
        print_error(error)
        sys.exit(error.exit_status)
    except RuntimeError as error:
        # torch passes on a loader process's failure as text, with its traceback.
        _, separator, message = str(error).rpartition(f"\n{InputError.__module__}.InputError: ")
        if not separator:
            raise
        print_error(message.strip())
        sys.exit(InputError.exit_status)
