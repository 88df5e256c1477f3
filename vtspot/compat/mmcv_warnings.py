"""mmcv's warnings that do not apply to vtspot's models."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ignore_head_width_warning() -> Iterator[None]:
    """An attention head whose width is no power of two only slows mmcv's CUDA kernel."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You'd better set embed_dims")
        yield
