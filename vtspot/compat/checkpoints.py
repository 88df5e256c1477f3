"""mmengine's checkpoints under torch's weights-only unpickler."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import mmengine.runner.checkpoint
import numpy as np
import safetensors.torch
import torch
from mmengine.config import ConfigDict
from mmengine.logging import HistoryBuffer
from mmengine.runner import CheckpointLoader


def _get_history_statistic(owner: type, name: str) -> Any:
    """Replaces `getattr`, through which a `HistoryBuffer` pickles its four methods."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise TypeError("Unsupported GLOBAL getattr")  # In the words of torch's own error.
    return getattr(HistoryBuffer, name)


_NUMPY_BUILDERS = {"_reconstruct": np.empty(0).__reduce__()[0], "scalar": np.int8().__reduce__()[0]}
_TRAINING_STATE_GLOBALS = [
    *(argparse.Namespace, ConfigDict, HistoryBuffer, defaultdict, dict, list, np.ndarray),
    *(np.dtype, *(type(np.dtype(code)) for code in "?bBhilqefd")),
    *(
        (builder, f"numpy.{core}.multiarray.{name}")
        for name, builder in _NUMPY_BUILDERS.items()
        for core in ("core", "_core")  # NumPy 1 and 2
    ),
    (_get_history_statistic, "builtins.getattr"),
]


@contextmanager
def allow_training_state() -> Iterator[None]:
    """Let the weights-only unpickler read what training scripts store beside the weights.

    The caller's own allow-list stays as it is.
    """
    allowed = torch.serialization.get_safe_globals()
    if getattr in allowed:
        allowed.append(_TRAINING_STATE_GLOBALS[-1])
    missing = [entry for entry in _TRAINING_STATE_GLOBALS if entry not in allowed]
    with torch.serialization.safe_globals(missing):
        yield


@contextmanager
def restrict_url_loading() -> Iterator[None]:
    """Load URLs weights-only. Unlike ``torch.load``, torch's hub unpickles anything by default."""
    load_url = partial(torch.hub.load_state_dict_from_url, weights_only=True)
    with allow_training_state(), patch.object(mmengine.runner.checkpoint, "load_url", load_url):
        yield


def extend_local_loader() -> None:
    """Let mmengine, and so MMOCR's inferencers, also load safetensors and training checkpoints.

    Every file that mmengine's loader accepted before, it still accepts.
    """
    load_upstream = CheckpointLoader._get_checkpoint_loader("")

    @CheckpointLoader.register_scheme("", force=True)
    def load_from_local(filename: str, map_location: Any) -> dict:
        if filename.lower().endswith(".safetensors"):
            return {"state_dict": safetensors.torch.load_file(filename), "meta": {}}
        with allow_training_state():
            return load_upstream(filename, map_location)
