"""Tracing a model's functions to ONNX graphs that take images of any size."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vtspot.errors import InputError, UsageError
from vtspot.io.files import write_atomically
from vtspot.ocr.exports import SETTINGS_FILE
from vtspot.runtime.graph import Graph


class _Traced(nn.Module):
    """The exporter takes a module, and finds the weights as its parameters."""

    def __init__(self, model: nn.Module, function: Callable) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def make_example_image(cell_count: int) -> Tensor:
    """Return an image to trace with, which has `cell_count` cells even at a stride of 32."""
    side = 32 * int(cell_count**0.5 + 1)
    return torch.zeros(side, side + 32, 3, dtype=torch.uint8)


@torch.no_grad()
def write_graph(
    path: Path,
    model: nn.Module,
    function: Callable,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
) -> None:
    """Export a function of `model`. Each input varies in its first axis, and `pixels` in two."""
    with write_atomically(path) as partial, warnings.catch_warnings():
        # The tracer warns of every shape check in mmcv. Another size is checked instead.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Traced(model, function).eval(),
            tuple(inputs.values()),
            str(partial),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: [0, 1] if name == "pixels" else [0] for name in inputs},
            opset_version=17,
            dynamo=False,
            # The runtimes fold constants. Unfolded weights equal those of the checkpoint.
            do_constant_folding=False,
        )
        if "pixels" in inputs and not _matches_at_another_size(partial, function, inputs):
            raise UsageError(
                f"this model, with {type(model.backbone).__name__}, cannot be exported: "
                "its graph would work for one size of image only"
            )
        # An earlier export's settings must not mark a mixture of old and new graphs as valid.
        path.with_name(SETTINGS_FILE).unlink(missing_ok=True)


def _matches_at_another_size(path: Path, function: Callable, inputs: dict[str, Tensor]) -> bool:
    height, width, _ = inputs["pixels"].shape
    pixels = np.random.default_rng(0).integers(0, 256, (height + 45, width + 19, 3), np.uint8)
    resized_inputs = {**inputs, "pixels": torch.from_numpy(pixels)}.values()
    try:
        scores = Graph(path, exact=True)(*(tensor.numpy() for tensor in resized_inputs))[0]
    except InputError:
        return False
    # Proposals of nearly equal scores may change order.
    return np.abs(np.sort(scores) - np.sort(function(*resized_inputs)[0])).mean() < 1e-2
