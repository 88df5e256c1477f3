"""Linear layers over many tokens."""

import torch
from torch import Tensor, nn

from .device import is_eager_cpu

# The hidden activations of this many tokens fit in a CPU's cache.
CHUNK_SIZE = 2048
# With AVX-512, oneDNN is up to twice as fast as torch's BLAS.
USE_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_supported()


def apply_linear(layer: nn.Linear, tokens: Tensor) -> Tensor:
    """Return ``layer(tokens)``, through oneDNN where that is faster."""
    is_large = tokens.shape[:-1].numel() >= CHUNK_SIZE // 2
    is_fp32 = tokens.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if USE_ONEDNN and is_large and is_fp32 and is_eager_cpu(tokens):
        return layer(tokens.to_mkldnn()).to_dense()
    return layer(tokens)
