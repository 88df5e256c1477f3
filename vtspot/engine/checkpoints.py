"""Reading and writing weights without unpickling arbitrary objects."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from mmengine.runner import CheckpointLoader
from natsort import natsorted

from vtspot import __version__
from vtspot.compat.checkpoints import (
    allow_training_state,
    extend_local_loader,
    restrict_url_loading,
)
from vtspot.errors import InputError
from vtspot.io.files import write_atomically
from vtspot.runtime.packaged import PACKAGE_SCHEME, get_packaged_checkpoint


@CheckpointLoader.register_scheme(PACKAGE_SCHEME)
def _load_packaged_weights(name: str, map_location: Any) -> dict:
    return read_checkpoint(get_packaged_checkpoint(name))


extend_local_loader()


def fetch_checkpoint(location: str | PathLike, map_location: Any = "cpu") -> dict:
    """Read a file, or any URL that mmengine knows, with the limits of :func:`read_checkpoint`."""
    if "://" not in str(location):
        return read_checkpoint(location, map_location)
    # Not through `load_checkpoint`, which prints to the standard output.
    load = CheckpointLoader._get_checkpoint_loader(str(location))
    try:
        with restrict_url_loading():
            return load(str(location), map_location)
    except OSError as error:
        raise InputError(location, f"cannot be downloaded: {error}") from error


def find_latest_checkpoint(work_dir: str | PathLike) -> str | None:
    """Unlike mmengine's, this works in a directory that was moved or lost `last_checkpoint`."""
    directory = Path(work_dir)
    record = directory / "last_checkpoint"
    recorded = record.read_text().strip() if record.is_file() else ""
    if "://" in recorded:
        return recorded
    saved = [*directory.glob("epoch_*.pth"), *directory.glob("iter_*.pth")]
    candidates = directory / Path(recorded).name, *natsorted(saved, reverse=True), Path(recorded)
    return next((str(path) for path in candidates if path.is_file()), None)


def read_checkpoint(path: str | PathLike, map_location: Any = "cpu") -> dict:
    """Read a torch or safetensors file. It may hold tensors and plain values only."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(path, "is a directory" if path.is_dir() else "no such file")
    try:
        if path.suffix.lower() == ".safetensors":
            return {"state_dict": safetensors.torch.load_file(path), "meta": {}}
        with allow_training_state():
            checkpoint = torch.load(path, map_location, weights_only=True)
    except Exception as error:  # A damaged file can fail in the unpickler with any error.
        if refused := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(path, f"refers to {refused[1]}, which is unsafe to load") from error
        raise InputError(path, "is not a checkpoint, or is truncated") from error
    if not isinstance(checkpoint, dict):
        raise InputError(path, f"holds a {type(checkpoint).__name__}, not named tensors")
    return checkpoint


def load_weights(model: torch.nn.Module, checkpoint: Mapping, path: str | PathLike) -> None:
    """Load a state dict, refusing tensors that are missing, unexpected or of another shape."""
    stored = checkpoint.get("state_dict", checkpoint)
    weights = {str(name).removeprefix("module."): tensor for name, tensor in stored.items()}
    try:
        missing, unexpected = model.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        first_error = str(error).splitlines()[1].strip()
        raise InputError(path, f"does not fit the model: {first_error}") from error
    # MMOCR's released checkpoints store their normalisation, which the config sets.
    unexpected = [name for name in unexpected if not name.startswith("data_preprocessor.")]
    for names, kind in ((missing, "missing"), (unexpected, "unexpected")):
        if names:
            cause = f"does not fit the model: {len(names)} {kind} tensors, such as {names[0]}"
            raise InputError(path, cause)


def write_weights(
    weights: Mapping[str, torch.Tensor], path: str | PathLike, half: bool = False
) -> None:
    """Write a state dict as safetensors, with its floats in 16 bits if `half`."""

    def convert(tensor: torch.Tensor) -> torch.Tensor:
        use_half = half and tensor.is_floating_point() and tensor.half().isfinite().all()
        # A copy, because safetensors refuses tied weights.
        return (tensor.half() if use_half else tensor).detach().cpu().contiguous().clone()

    tensors = {name: convert(tensor) for name, tensor in weights.items()}
    with write_atomically(Path(path)) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"vtspot_version": __version__}))
