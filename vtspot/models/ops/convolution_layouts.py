"""Convolutions of channels-last maps, each in the form whose gradient a CPU computes fastest."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_LAST = torch.channels_last


class TrainingLayouts(TorchFunctionMode):
    """Within this context, the ``nn.Conv2d`` layers of any backbone take those forms."""

    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict | None = None
    ) -> Any:
        # A layer gives all seven arguments by position, and its strides as a pair.
        from_layer = func is torch.conv2d and len(args) == 7 and isinstance(args[3], tuple)
        is_trainable = from_layer and args[1].requires_grad
        if is_trainable and args[0].is_contiguous(memory_format=_LAST):
            return _convolve(*args)
        return func(*args, **kwargs or {})


def _convolve(
    maps: Tensor, kernel: Tensor, bias: Tensor | None, stride: tuple, padding: Any, *rest: Any
) -> Tensor:
    if kernel.shape[2:] == (1, 1):
        if padding == (0, 0) and max(stride) > 1:  # A stride makes the gradient four times as slow.
            maps = maps[:, :, :: stride[0], :: stride[-1]].contiguous(memory_format=_LAST)
            stride = 1, 1
    elif kernel.is_contiguous() and not torch.is_autocast_enabled("cpu"):
        # In fp32, a larger kernel's gradient takes up to three times as long in channels-last.
        # A backbone that stores its kernels that way is left to it.
        result = torch.conv2d(maps.contiguous(), kernel, bias, stride, padding, *rest)
        return result.contiguous(memory_format=_LAST)
    return torch.conv2d(maps, kernel, bias, stride, padding, *rest)
