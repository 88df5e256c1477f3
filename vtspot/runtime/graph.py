"""An ONNX graph, on the backend of its device."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from vtspot.errors import InputError, UsageError

from .cuda_backend import CudaBackend
from .openvino_backend import Normalisation, OpenVinoBackend


@dataclass
class DeviceScope:
    """The device of new graphs, and the number of graphs that were created on it."""

    device: str
    graph_count: int = 0


_device_scope: ContextVar[DeviceScope] = ContextVar("device_scope")


@contextmanager
def use_device(device: str) -> Iterator[DeviceScope]:
    """Put the graphs that the block creates on `device`, as ``torch.device`` does for tensors."""
    scope = DeviceScope(device)
    with _device_scope.set(scope):
        yield scope


class Graph:
    """A network that runs through OpenVINO on the CPU, or through ONNX Runtime on a GPU.

    Args:
        path: An ONNX file.
        exact: Compute in fp32 even on a CPU with bf16, which is about twice as fast.
        samples: Returns typical inputs. With them, a CPU without bf16 computes mostly in int8.
            They also mark a network to keep in the user's cache, in bf16 as in int8.

    Attributes:
        device: ``cpu``, ``cuda`` or ``cuda:N``; see :func:`use_device`.
        normalisation: Each channel's mean and deviation. With them, the graph takes uint8
            (N, H, W, C) instead of the float32 (N, C, H, W) that its file declares. Set it before
            the first call.
    """

    def __init__(
        self,
        path: str | PathLike,
        exact: bool = False,
        samples: Callable[[], Sequence[np.ndarray]] | None = None,
    ) -> None:
        scope = _device_scope.get(DeviceScope("cpu"))
        scope.graph_count += 1
        self.path = path
        self.device = scope.device
        self.normalisation: Normalisation | None = None
        self.backend: OpenVinoBackend | CudaBackend
        if self.device == "cpu":
            self.backend = OpenVinoBackend(Path(path), exact, samples)
        elif match := re.fullmatch(r"cuda(?::(\d+))?", self.device):
            self.backend = CudaBackend(Path(path), int(match[1] or 0))
        else:
            raise UsageError(f"this model runs on --device cpu, cuda or cuda:N, not {self.device}")

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        try:
            return self.backend.infer(inputs, self.normalisation)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(self.path, f"not the graph that this model needs: {cause}") from error
