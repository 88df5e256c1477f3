"""Storing the weights of an exported ONNX graph in 16 bits, or in a checkpoint beside it."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from vtspot.io.files import write_atomically

#: Smaller initializers stay as they are: they save nothing, and may be scales or coordinates.
MIN_ELEMENT_COUNT = 256
#: A safetensors file starts with the length of its JSON header, in so many bytes.
LENGTH_FIELD_SIZE = 8


def compress_graph(path: Path, checkpoint: Path | None = None) -> None:
    """Store a graph's float32 weights as float16. It still computes in float32.

    Args:
        path: The ONNX file, which is replaced.
        checkpoint: A float16 safetensors file in the same directory. Weights that it holds become
            ONNX external data in that file, so that one copy serves both torch and the graph.
    """
    model = onnx.load(path)
    offsets = _index_tensors(checkpoint) if checkpoint else {}
    casts = []
    for initializer in model.graph.initializer:
        values = numpy_helper.to_array(initializer)
        if not _is_compressible(values):
            continue
        name, half = initializer.name, values.astype(np.float16)
        initializer.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
        casts.append(helper.make_node("Cast", [initializer.name], [name], to=TensorProto.FLOAT))
        if checkpoint and (offset := offsets.get(initializer.raw_data)):
            onnx.external_data_helper.set_external_data(
                initializer, checkpoint.name, offset, half.nbytes
            )
            initializer.ClearField("raw_data")
    nodes = [*casts, *model.graph.node]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    with write_atomically(path) as partial:
        partial.write_bytes(model.SerializeToString())


def _is_compressible(values: np.ndarray) -> bool:
    if values.dtype != np.float32 or values.size < MIN_ELEMENT_COUNT:
        return False
    return bool(np.abs(values).max() <= np.finfo(np.float16).max)


def _index_tensors(checkpoint: Path) -> dict[bytes, int]:
    """Map the bytes of each float16 tensor of a safetensors file to their offset in it."""
    content = checkpoint.read_bytes()
    data_start = LENGTH_FIELD_SIZE + int.from_bytes(content[:LENGTH_FIELD_SIZE], "little")
    entries = json.loads(content[LENGTH_FIELD_SIZE:data_start]).values()
    ranges = (entry["data_offsets"] for entry in entries if entry.get("dtype") == "F16")
    return {
        content[data_start + start : data_start + end]: data_start + start for start, end in ranges
    }
