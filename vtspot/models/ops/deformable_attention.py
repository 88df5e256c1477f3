"""The sampling of multi-scale deformable attention, with a CPU operator, which mmcv lacks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import torch
from mmcv.ops import multi_scale_deform_attn as mmcv_attention
from torch import Tensor

from . import kernels

# Below this many samples, starting threads costs more than it saves.
MIN_SAMPLES_FOR_THREADS = 100_000


def sample_levels(
    value: Tensor, shapes: Tensor, level_starts: Tensor, locations: Tensor, weights: Tensor
) -> Tensor:
    """Run :func:`deformable_attention` on any device. `level_starts` (L,) index into S."""
    if value.is_cpu:
        return deformable_attention(value, shapes, locations, weights)
    if value.is_cuda:
        tensors = (each.contiguous() for each in (value, shapes, level_starts, locations, weights))
        # The last argument must divide the batch size.
        return mmcv_attention.MultiScaleDeformableAttnFunction.apply(*tensors, len(value))
    return mmcv_attention.multi_scale_deformable_attn_pytorch(value, shapes, locations, weights)


@torch.library.custom_op("vtspot::deformable_attention", mutates_args=(), device_types="cpu")
def deformable_attention(
    value: Tensor, shapes: Tensor, locations: Tensor, weights: Tensor
) -> Tensor:
    """Sum bilinear samples of several feature maps, which are zero beyond their edges.

    The arguments are those of mmcv's ``multi_scale_deformable_attn_pytorch``, in float32.

    Args:
        value: (B, S, H, D) for H heads; the S cells of all levels, row by row.
        shapes: (L, 2) height and width of each level.
        locations: (B, Q, H, L, P, 2) x and y from 0 to 1, of P points on each level.
        weights: (B, Q, H, L, P).

    Returns:
        (B, Q, H * D).
    """
    batch, cells, heads, depth = value.shape
    # The kernels check no index, so they must never see tensors that disagree.
    if (
        shapes.prod(1).sum() != cells
        or locations.shape != (*weights.shape, 2)
        or (weights.shape[0], *weights.shape[2:4]) != (batch, heads, len(shapes))
    ):
        tensor_shapes = [tuple(tensor.shape) for tensor in (value, locations, weights)]
        raise ValueError(
            f"value, locations and weights of shapes {tensor_shapes} "
            f"do not match the level shapes {shapes.tolist()}"
        )
    output = value.new_empty(*weights.shape[:3], depth)
    values, sizes, *rest = _to_arrays(value.transpose(1, 2), shapes, locations, weights, output)

    def run_head(image: int, head: int) -> None:
        kernels.forward(head, values[image, head], sizes, *(array[image] for array in rest))

    _for_each_head(run_head, weights)
    return output.flatten(2)


@torch.library.custom_op("vtspot::deformable_attention_grad", mutates_args=(), device_types="cpu")
def _compute_gradients(
    value: Tensor, shapes: Tensor, locations: Tensor, weights: Tensor, d_output: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    by_head = value.transpose(1, 2)
    d_value, d_locations, d_weights = (t.new_zeros(t.shape) for t in (by_head, locations, weights))
    values, d_values, sizes = _to_arrays(by_head, d_value, shapes)
    inputs = _to_arrays(locations, weights, d_output.unflatten(2, value.shape[2:]))
    outputs = _to_arrays(d_locations, d_weights)

    def run_head(image: int, head: int) -> None:
        sources, results = ([array[image] for array in arrays] for arrays in (inputs, outputs))
        kernels.backward(
            head, values[image, head], sizes, *sources, d_values[image, head], *results
        )

    _for_each_head(run_head, weights)
    return d_value.transpose(1, 2).contiguous(), d_locations, d_weights


def _to_arrays(*tensors: Tensor) -> list:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _for_each_head(run: Callable[[int, int], None], weights: Tensor) -> None:
    """Heads write to separate memory, so the result does not depend on the number of threads."""
    jobs = product(range(weights.shape[0]), range(weights.shape[2]))
    if torch.get_num_threads() == 1 or weights.numel() < MIN_SAMPLES_FOR_THREADS:
        for job in jobs:
            run(*job)
    else:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(lambda job: run(*job), jobs))


@deformable_attention.register_fake
def _fake_output(value: Tensor, shapes: Tensor, locations: Tensor, weights: Tensor) -> Tensor:
    return value.new_empty(*weights.shape[:2], value.shape[2] * value.shape[3])


@_compute_gradients.register_fake
def _fake_gradients(
    value: Tensor, shapes: Tensor, locations: Tensor, weights: Tensor, d_output: Tensor
) -> tuple[Tensor, ...]:
    return tuple(tensor.new_empty(tensor.shape) for tensor in (value, locations, weights))


def _save_inputs(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
    d_value, d_locations, d_weights = _compute_gradients(*ctx.saved_tensors, d_output)
    return d_value, None, d_locations, d_weights


deformable_attention.register_autograd(_backward, setup_context=_save_inputs)
