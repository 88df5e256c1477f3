"""The checkpoints that the papers' authors released, as weights for vtspot's models."""

from collections.abc import Mapping

from torch import Tensor, nn

from vtspot.errors import InputError, UsageError
from vtspot.models.spotters.testr import TESTR
from vtspot.models.spotters.transdetr import TransDETR

from . import testr, transdetr

CONVERTERS = {TESTR: testr.convert_weights, TransDETR: transdetr.convert_weights}


def convert_checkpoint(checkpoint: Mapping, model: nn.Module, path: object) -> dict[str, Tensor]:
    """Return the state dict for `model`, or refuse in one line that names the tensor at fault."""
    weights = checkpoint.get("model", checkpoint)
    if not isinstance(weights, Mapping) or not all(isinstance(t, Tensor) for t in weights.values()):
        raise InputError(path, "is not one of the authors' checkpoints: it has no 'model' weights")
    for kind, convert in CONVERTERS.items():
        if isinstance(model, kind):
            return convert(weights, model, path)
    raise UsageError(f"there are no released checkpoints of {type(model).__name__} to convert")
