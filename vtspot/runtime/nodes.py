"""Traversing an OpenVINO model."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def find_nodes(model: Any, type_name: str) -> list[Any]:
    return [node for node in model.get_ordered_ops() if node.get_type_name() == type_name]


def find_weighted_nodes(model: Any, type_name: str) -> list[Any]:
    """Return the nodes of `type_name` whose weights are a constant."""
    return [node for node in find_nodes(model, type_name) if has_weights(node)]


def has_weights(node: Any) -> bool:
    return node.get_input_size() > 1 and get_input_node(node, 1).get_type_name() == "Constant"


def get_weights(node: Any) -> np.ndarray:
    return get_input_node(node, 1).get_data()


def get_input_node(node: Any, index: int = 0) -> Any:
    return node.input_value(index).get_node()


def iter_chain(node: Any) -> Iterator[Any]:
    """Yield a node, and those after it for as long as each has just one consumer."""
    yield node
    while node.get_output_size() == 1 and len(consumers := node.output(0).get_target_inputs()) == 1:
        node = consumers.pop().get_node()
        yield node


def replace_node(node: Any, replacement: Any) -> None:
    node.output(0).replace(replacement.output(0))
