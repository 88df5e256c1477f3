"""Choosing a code path by device, and copying to a GPU without synchronization."""

from typing import Any

import torch
from torch import Tensor


def is_eager_cpu(tensor: Tensor) -> bool:
    """Return whether the CPU fast paths apply: not on a GPU, and not while tracing for export."""
    return tensor.is_cpu and not torch.jit.is_tracing()


def copy_to_device(data: Any, device: torch.device) -> Tensor:
    """Return a tensor, array or list as a tensor on `device`.

    A blocking copy, as in ``torch.tensor(data, device=device)``, would wait for all queued kernels.
    """
    tensor = data if isinstance(data, Tensor) else torch.tensor(data)
    if tensor.is_cpu and device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=tensor.is_cpu)
