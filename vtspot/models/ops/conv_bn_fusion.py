"""Folding batch norm into the preceding convolution, in any module.

mmcv's ``fuse_conv_bn`` pairs layers by their order of definition, and replaces subclasses of batch
norm too. That changes the output of pre-activation networks, and of timm's ``BatchNormAct2d``.
"""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.utils import fuse_conv_bn_weights
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary


@torch.no_grad()
def fuse_conv_bn(module: nn.Module, example: Tensor) -> nn.Module:
    """Return a frozen copy of a module in eval mode that computes the same with fewer layers.

    A pair is fused only if, on `example`, the batch norm is the convolution's sole consumer.
    """
    fused = copy.deepcopy(module)
    pairs = _find_fusible_pairs(fused, example)
    for norm, conv in pairs.items():
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
    for name, layer in list(fused.named_modules(remove_duplicate=False)):
        if layer in pairs:
            fused.set_submodule(name, nn.Identity())
    return fused.requires_grad_(False)


def _find_fusible_pairs(module: nn.Module, example: Tensor) -> dict[nn.Module, nn.Module]:
    """Return the convolution of each batch norm that can be folded."""
    recorder = _DataFlowRecorder()
    hooks = [layer.register_forward_hook(recorder.record_call) for layer in module.modules()]
    with recorder:
        recorder.count_uses(module(example))
    for hook in hooks:
        hook.remove()
    return {
        norm: conv
        for norm, conv in recorder.pairs.items()
        if recorder.use_counts[conv]
        == recorder.call_counts[conv]
        == recorder.call_counts[norm]
        == 1
    }


class _DataFlowRecorder(TorchFunctionMode):
    """Counts each layer's calls, and the operations that read each convolution's output."""

    def __init__(self) -> None:
        super().__init__()
        self.producers = WeakIdKeyDictionary()
        self.pairs: dict[nn.Module, nn.Module] = {}
        self.call_counts: Counter[nn.Module] = Counter()
        self.use_counts: Counter[nn.Module] = Counter()

    def record_call(self, layer: nn.Module, inputs: tuple, output: Any) -> None:
        self.call_counts[layer] += 1
        # Exact types: a subclass may standardize its weights, or add an activation.
        if type(layer) is nn.Conv2d:
            self.producers[output] = layer
        is_plain_norm = type(layer).forward is _BatchNorm.forward and layer.track_running_stats
        if is_plain_norm and inputs[0] in self.producers:
            self.pairs[layer] = self.producers[inputs[0]]

    def count_uses(self, values: Any) -> None:
        tensors = (value for value in tree_leaves(values) if isinstance(value, Tensor))
        self.use_counts.update(self.producers[each] for each in tensors if each in self.producers)

    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict | None = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        if not isinstance(result, int | torch.Size):  # Reading the shape is no use of the values.
            self.count_uses([args, kwargs])
        return result
