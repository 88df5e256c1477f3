"""Making an OpenVINO model compute on 8-bit integers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from openvino import opset13 as ops

from .nodes import find_weighted_nodes, get_weights

#: Thinner layers, such as the first, gain nothing.
_MIN_CHANNELS = 12
#: Headroom for values beyond calibration: a factor, and a fraction of the mean range.
_HEADROOM, _FLOOR = 1.3, 0.4


class _QuantisedTensor(NamedTuple):
    """Integer levels: ``value = step * level + offset``, by channel."""

    values: Any
    step: np.ndarray
    offset: np.ndarray


def find_quantisable_layers(model: Any) -> list[Any]:
    layers = find_weighted_nodes(model, "Convolution")
    return [layer for layer in layers if get_weights(layer).shape[1] >= _MIN_CHANNELS]


def quantise(model: Any, ranges: Mapping[int, np.ndarray]) -> None:
    """Make layers compute on 8-bit integers, given their minimum, maximum and mean input (3, C)."""
    cache: dict[tuple, _QuantisedTensor] = {}
    for index, layer in enumerate(find_quantisable_layers(model)):
        if index in ranges:
            minimum, maximum, mean = ranges[index]
            padded = get_weights(layer).shape[2:] != (1, 1)
            levels = _quantise_input(
                layer.input_value(0), *_compute_range(minimum, maximum, padded), cache
            )
            _quantise_layer(layer, levels, mean)
    model.validate_nodes_and_infer_types()


def _compute_range(
    minimum: np.ndarray, maximum: np.ndarray, padded: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return what each channel's first and last level stand for, and the first level."""
    margin = _FLOOR * (maximum - minimum).mean() + 1e-6
    high = _HEADROOM * maximum.clip(min=0) + margin
    low = minimum.clip(max=0)
    if low.min() < -0.4:  # Otherwise an activation such as ReLU or GELU has set the floor.
        low = _HEADROOM * low - margin
    if padded and low.any():  # Level 0 must stay 0, which padding adds.
        high = np.maximum(high, -low)
        return -high * 128 / 127, high, -128
    return low, high, 0


def _quantise_input(
    values: Any, low: np.ndarray, high: np.ndarray, first: int, cache: dict
) -> _QuantisedTensor:
    """Give each channel 256 levels, as near as can be to the layer that computes it.

    The runtime then rounds as a part of that layer, and moves a quarter of the bytes after it.
    """
    node = values.node
    # Any other consumer needs the values themselves.
    type_name = node.get_type_name() if len(values.target_inputs) == 1 else None
    if type_name == "Concat" and node.get_attributes()["axis"] == 1:
        ends = np.cumsum([len(part.partial_shape[1]) for part in node.input_values()])[:-1]
        spans = zip(node.input_values(), np.split(low, ends), np.split(high, ends))
        parts, steps, offsets = zip(*(_quantise_input(*span, first, cache) for span in spans))
        return _QuantisedTensor(
            ops.concat(parts, 1).output(0), *map(np.concatenate, (steps, offsets))
        )
    if type_name == "Interpolate" and node.get_attributes()["mode"] == "nearest":
        levels = _quantise_input(node.input_value(0), low, high, first, cache)
        node.input(0).replace_source_output(levels.values)
        return levels._replace(values=values)
    key = (node.get_instance_id(), first, bool(low.any()))
    if key not in cache:
        ranges = (
            _reshape_per_channel(low),
            _reshape_per_channel(high),
            np.float32(first),
            np.float32(first + 255),
        )
        step = (high - low) / 255
        rounding = ops.fake_quantize(values, *map(ops.constant, ranges), 256)
        cache[key] = _QuantisedTensor(rounding.output(0), step, low - first * step)
    return cache[key]


def _quantise_layer(node: Any, levels: _QuantisedTensor, mean: np.ndarray) -> None:
    """Fold the size of the input's levels into the weights, and round those."""
    weights = get_weights(node)
    scaled = weights * levels.step[:, None, None]
    # Without VNNI, a CPU sums the products of two neighbouring inputs in 16 bits, which must hold.
    pairs = np.add.reduceat(scaled, range(0, scaled.shape[1], 2), axis=1)
    unit = np.abs(np.hstack([scaled, pairs])).max(axis=(1, 2, 3), keepdims=True) / 127 + 1e-20
    rounded = np.round(scaled / unit)
    # The bias restores the levels' offset, and takes out the mean error of the rounded weights.
    bias = np.einsum("oihw,i->o", weights, mean)
    bias -= np.einsum("oihw,i->o", rounded, (mean - levels.offset) / levels.step) * unit.ravel()
    integers = ops.convert(ops.constant(rounded.astype(np.int8)), "f32")
    consumers = node.output(0).get_target_inputs()
    node.input(0).replace_source_output(levels.values)
    node.input(1).replace_source_output(ops.multiply(integers, np.float32(unit)).output(0))
    biased = ops.add(node, _reshape_per_channel(bias))
    for consumer in consumers:
        consumer.replace_source_output(biased.output(0))


def _reshape_per_channel(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).reshape(1, -1, 1, 1)
