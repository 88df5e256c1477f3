"""Changes to an OpenVINO model that make it faster on a CPU, and leave its results as they are."""

from typing import Any

import numpy as np
import openvino
from openvino import opset13 as ops

from .nodes import (
    find_nodes,
    find_weighted_nodes,
    get_input_node,
    get_weights,
    has_weights,
    iter_chain,
    replace_node,
)


def simplify(model: Any) -> None:
    for node in find_nodes(model, "Identity"):
        node.output(0).replace(node.input_value(0))
    _merge_gates(model)
    _unfold_upsampling(model)
    model.validate_nodes_and_infer_types()


def add_preprocessing(model: Any, mean: list[float], deviation: list[float]) -> Any:
    """Return a model that normalises uint8 images (N, H, W, C) by itself."""
    builder = openvino.preprocess.PrePostProcessor(model)
    image = builder.input()
    image.tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    image.model().set_layout(openvino.Layout("NCHW"))
    steps = image.preprocess().convert_element_type().convert_layout([0, 3, 1, 2])
    steps.mean(mean).scale(deviation)
    return builder.build()


def _build_pointwise(values: Any, weights: np.ndarray) -> Any:
    """Return the 1x1 convolution with `weights` (outputs, inputs)."""
    kernel = np.ascontiguousarray(weights[..., None, None], np.float32)
    return ops.convolution(values, kernel, [1, 1], [0, 0], [0, 0], [1, 1])


def _merge_gates(model: Any) -> None:
    """Write x + x * gate as x * (1 + gate), which passes over x once."""
    for node in find_nodes(model, "Add"):
        values, gated = node.input_value(0), get_input_node(node, 1)
        if gated.get_type_name() == "Multiply" and gated.input_value(0) == values:
            gate = gated.input_value(1)
            replace_node(
                node, ops.multiply(values, ops.add(gate, ops.constant(1, gate.element_type)))
            )


def _unfold_upsampling(model: Any) -> None:
    """Write each run of transposed convolutions as 1x1 ones, with one pixel shuffle at its end.

    The runtime is slow on many pixels with few channels, as in a DB head.
    """
    while first := next(
        filter(_is_2x_upsampling, find_weighted_nodes(model, "ConvolutionBackpropData")), None
    ):
        # Each pixel holds a square of side `factor` in its channels.
        values, factor, last = first.input_value(0), 1, first
        for node in iter_chain(first):
            if _is_2x_upsampling(node):
                weights = np.einsum(
                    "ya,xb,iopq->ypxqoabi", *[np.eye(factor)] * 2, get_weights(node)
                )
                values = _build_pointwise(
                    values, weights.reshape(-1, factor**2 * weights.shape[-1])
                )
                factor *= 2
            elif _is_bias(node):
                values = ops.add(values, np.tile(get_weights(node), (1, factor**2, 1, 1)))
            elif node.get_type_name() in ("Relu", "Sigmoid"):
                values = getattr(ops, node.get_type_name().lower())(values)
            else:
                break
            last = node
        replace_node(last, ops.depth_to_space(values, "blocks_first", factor))


def _is_2x_upsampling(node: Any) -> bool:
    """Whether a node turns each pixel into a square of four, regardless of its neighbours."""
    if node.get_type_name() != "ConvolutionBackpropData" or not has_weights(node):
        return False
    settings = node.get_attributes()
    padding = [*settings["pads_begin"], *settings["pads_end"], *settings["output_padding"]]
    sizes = [*get_weights(node).shape[2:], *settings["strides"], *settings["dilations"]]
    return sizes == [2, 2, 2, 2, 1, 1] and not any(padding)


def _is_bias(node: Any) -> bool:
    if node.get_type_name() != "Add" or not has_weights(node):
        return False
    return get_weights(node).shape == (1, node.input_value(0).partial_shape[1].max_length, 1, 1)
