"""The ranges of a network's values, measured on sample inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import openvino
from openvino import opset13 as ops

from .quantisation import find_quantisable_layers

#: A layer stays in floating point unless the samples show it this many positions. That leaves
#: out attention gates and a detector's coarsest stage, whose ranges vary with the image size.
_MIN_POSITION_COUNT = 512


def measure_input_ranges(
    model: Any, samples: Sequence[np.ndarray], build: Callable[[Any], Any]
) -> dict[int, np.ndarray]:
    """Return the minimum, maximum and mean input (3, C) of each layer to quantise, by its number.

    Args:
        build: Compiles a model.
    """
    layers = find_quantisable_layers(model)
    summaries = []
    for layer in layers:
        values = layer.input_value(0)
        reductions = (ops.reduce_min, ops.reduce_max, ops.reduce_mean)
        summaries += [*(each(values, [0, 2, 3]) for each in reductions), ops.shape_of(values)]
    probe = build(openvino.Model(summaries, model.get_parameters()))
    runs = [probe(sample).to_tuple() for sample in samples]
    ranges = {}
    for index in range(len(layers)):
        minimum, maximum, mean, shapes = map(np.array, zip(*(run[4 * index :][:4] for run in runs)))
        positions = shapes[:, 2:].prod(axis=1).sum()
        if positions >= _MIN_POSITION_COUNT and np.isfinite([minimum, maximum, mean]).all():
            summary = minimum.min(axis=0), maximum.max(axis=0), mean.mean(axis=0)
            ranges[index] = np.stack(summary)
    return ranges
