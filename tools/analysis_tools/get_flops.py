"""Count a model's parameters, and the FLOPs of its `tensor` mode on one image."""

import json
from collections import Counter
from functools import partial
from math import prod
from typing import Any
from unittest.mock import patch

import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope
from rich.table import Column, Table
from torch import Size, Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from vtspot.cli.options import parse_positive_integer
from vtspot.cli.terminal import out
from vtspot.cli.tools import build_config_parser, read_config, run_tool
from vtspot.errors import UsageError
from vtspot.models.spotters.transdetr import TransDETR
from vtspot.registry import MODELS
from vtspot.tracking.build import is_light


def count_sampling_flops(
    value: Size, shapes: Size, locations: Size, weights: Size, **_: Any
) -> int:
    """Deformable attention reads 4 cells for each sample and channel, with a multiply-add each."""
    return 2 * 4 * prod(weights) * value[-1]


def count_multiply_adds(model: nn.Module, inputs: Tensor) -> Counter[str]:
    """Return the multiply-adds of each child module that runs, and under ``total`` of all."""
    formulas = {torch.ops.vtspot.deformable_attention: count_sampling_flops}
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    counts: Counter[str] = Counter()
    start_counts: list[int] = []  # One for each module call in progress.

    def enter_module(*_: Any) -> None:
        start_counts.append(counter.get_total_flops())

    def exit_module(name: str, *_: Any) -> None:
        start_count = start_counts.pop()
        if not start_counts:
            counts[name] += (counter.get_total_flops() - start_count) // 2

    for name, child in model.named_children():
        # A container is never called itself, so its descendants are hooked too.
        for module in child.modules():
            module.register_forward_pre_hook(enter_module)
            module.register_forward_hook(partial(exit_module, name))
    # The counter has no formula for fused kernels, so every fast path is turned off.
    model.eval().requires_grad_(False)
    if hasattr(model, "backbone"):
        model.backbone.train()
    with (
        patch("vtspot.models.ops.linear.USE_ONEDNN", False),
        patch("torch.backends.mha._is_fastpath_enabled", False),
        sdpa_kernel(SDPBackend.MATH),
        counter,
    ):
        model(inputs, mode="tensor")
    counts["total"] = counter.get_total_flops() // 2
    return counts


def main() -> None:
    parser = build_config_parser(__doc__)
    parser.add_argument(
        "--shape",
        type=parse_positive_integer,
        nargs=2,
        default=(800, 1333),
        metavar=("HEIGHT", "WIDTH"),
    )
    parser.add_argument(
        "--channels", type=parse_positive_integer, default=3, help="1 for a grey-scale model"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    config = read_config(args)
    if is_light(config.model):
        raise UsageError(
            f"{args.config} is not one trainable model; benchmark.py measures its speed"
        )
    with DefaultScope.overwrite_default_scope(config.default_scope):
        model = revert_sync_batchnorm(MODELS.build(config.model))
    inputs = torch.zeros(1, args.channels, *args.shape)
    flops = count_multiply_adds(model, inputs[None] if isinstance(model, TransDETR) else inputs)

    rows = {}
    for name, module in [*model.named_children(), ("total", model)]:
        parameter_count = sum(parameter.numel() for parameter in module.parameters())
        if parameter_count or flops[name]:
            rows[name] = {"parameters": parameter_count, "flops": flops.get(name)}
    if args.json:
        print(json.dumps(rows, indent=1))
        return
    title = "{}x{} pixels".format(*args.shape)
    columns = (Column(header, justify="right") for header in ("Parameters (M)", "GFLOPs"))
    table = Table(title, *columns, box=None, pad_edge=False)
    for name, row in rows.items():
        gflops = "not run" if row["flops"] is None else f"{row['flops'] / 1e9:.2f}"
        table.add_row(name, f"{(row['parameters'] or 0) / 1e6:.2f}", gflops)
    out.print(table)


if __name__ == "__main__":
    run_tool(main)
