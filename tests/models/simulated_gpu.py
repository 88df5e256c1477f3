"""A GPU simulated on the CPU: it takes the GPU code paths, and counts synchronizing operations.

Tensors that derive from a "GPU" tensor are on the GPU too. An operation synchronizes if it reads
their values into Python, has an output shape that depends on their values, or copies between the
host and the GPU without `non_blocking`. Only the forward pass is observed.
"""

import traceback
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import torch
from mmcv.ops import multi_scale_deform_attn
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

GPU = torch.device("cpu", 0)
READS = {"item", "tolist", "numpy", "cpu", "__bool__", "__int__", "__float__", "__index__", "equal"}
DYNAMIC_SHAPES = {"nonzero", "masked_select", "unique", "bincount"}
# They read a tensor argument as a Python number. CTC copies its lengths to the GPU.
IMPLICIT_READS = {"linspace", "arange", "ctc_loss"}


class SimulatedGPU(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.tensors = WeakIdKeyDictionary()
        self.synchronizations = Counter()
        self.largest_tensor_size = 0

    def register(self, values):
        for tensor in tree_leaves(values):
            if isinstance(tensor, Tensor):
                self.tensors[tensor] = True
                self.largest_tensor_size = max(self.largest_tensor_size, tensor.numel())
        return values

    def has_tensor(self, values):
        return any(isinstance(x, Tensor) and x in self.tensors for x in tree_leaves(values))

    def count(self, name):
        callers = (each for each in traceback.extract_stack()[::-1] if each.filename != __file__)
        caller = next(each for each in callers if "/torch/" not in each.filename)
        self.synchronizations[f"{name} in {caller.name}"] += 1

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.__name__
        if name == "__get__" and args[0] in self.tensors:
            properties = {"device": GPU, "is_cpu": False}
            if func.__self__.__name__ in properties:
                return properties[func.__self__.__name__]
        result = func(*args, **kwargs)
        if name == "_shape_as_tensor":
            return result
        is_on_gpu = self.has_tensor([args, kwargs])
        targets_gpu = any(x == GPU for x in [*args, *kwargs.values()] if type(x) is torch.device)
        if name == "to" and args[0] not in self.tensors and (is_on_gpu or targets_gpu):
            if not kwargs.get("non_blocking"):
                self.count("blocking copy")
            return self.register(result.clone())
        if (name == "new_tensor" and is_on_gpu) or (
            name in ("tensor", "as_tensor") and targets_gpu
        ):
            self.count("blocking copy")
        elif is_on_gpu and name in READS | DYNAMIC_SHAPES | IMPLICIT_READS:
            self.count(name)
        elif is_on_gpu and name in ("__getitem__", "__setitem__"):
            self.count_indexing(args[1])
        if name == "cpu":
            return result.clone()
        return self.register(result) if is_on_gpu or targets_gpu else result

    def count_indexing(self, index):
        for part in index if isinstance(index, tuple) else [index]:
            if isinstance(part, list | np.ndarray):
                self.count("host index")
            elif isinstance(part, Tensor) and part.dtype == torch.bool:
                self.count("boolean index")
            elif isinstance(part, Tensor) and part.ndim and part not in self.tensors:
                self.count("host index")


@contextmanager
def simulate_gpu(model, *inputs):
    """Put a model and some tensors on the simulated GPU, and yield it."""
    gpu = SimulatedGPU()
    gpu.register([list(model.parameters()), list(model.buffers()), inputs])
    fallback = multi_scale_deform_attn.multi_scale_deformable_attn_pytorch

    def run_kernel(*arguments):
        """A real GPU runs mmcv's CUDA kernel here, which does not synchronize."""
        with torch._C.DisableTorchFunction():
            return gpu.register(fallback(*arguments))

    with patch.object(multi_scale_deform_attn, fallback.__name__, run_kernel), gpu:
        yield gpu
