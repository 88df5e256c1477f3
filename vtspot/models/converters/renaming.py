"""Strict renaming of a checkpoint's keys: none may be missing, unexpected or of another shape."""

import re
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from vtspot.errors import InputError

# A pattern for the start of a name, and what replaces it. None marks a tensor without effect.
Rule = tuple[str, str | None]


def map_attention(source: str, target: str) -> Rule:
    return rf"{source}\.", f"{target}.attn."


def map_ffn(first: str, second: str, target: str) -> list[Rule]:
    return [(rf"{first}\.", f"{target}.layers.0.0."), (rf"{second}\.", f"{target}.layers.1.")]


def map_norms(source: str, names: Sequence[str], target: str) -> list[Rule]:
    """Number norms in the order in which they run."""
    return [(rf"{source}\.{name}\.", f"{target}.norms.{i}.") for i, name in enumerate(names)]


_LAYER, _TARGET_LAYER = r"transformer\.encoder\.layers\.(\d+)", r"encoder.layers.\1"
# The parts that both models took from Deformable DETR.
NECK_AND_ENCODER: list[Rule] = [
    (r"input_proj\.3\.0\.", "neck.extra_convs.0.conv."),
    (r"input_proj\.3\.1\.", "neck.extra_convs.0.gn."),
    (r"input_proj\.(\d)\.0\.", r"neck.convs.\1.conv."),
    (r"input_proj\.(\d)\.1\.", r"neck.convs.\1.gn."),
    (r"transformer\.level_embed", "encoder.level_embed"),
    (rf"{_LAYER}\.self_attn\.", f"{_TARGET_LAYER}.self_attn."),
    *map_ffn(rf"{_LAYER}\.linear1", rf"{_LAYER}\.linear2", f"{_TARGET_LAYER}.ffn"),
    *map_norms(_LAYER, ["norm1", "norm2"], _TARGET_LAYER),
]


def rename_keys(
    weights: Mapping[str, Tensor], rules: Sequence[Rule], model: nn.Module, path: object
) -> dict[str, Tensor]:
    """Return the model's complete state dict, by the first rule that fits each tensor's name."""
    model_weights = model.state_dict()
    converted: dict[str, Tensor] = {}
    for name, tensor in weights.items():
        rule = next((rule for rule in rules if re.match(rule[0], name)), None)
        if rule is not None and rule[1] is None:
            continue
        target = re.sub(f"^{rule[0]}", rule[1], name) if rule and rule[1] else None
        if target is None or target not in model_weights:
            raise InputError(path, f"has {name}, which is not a key of the config's model")
        if tensor.shape != model_weights[target].shape:
            actual, expected = tuple(tensor.shape), tuple(model_weights[target].shape)
            raise InputError(
                path, f"{name} is {actual}, but the config needs {expected} for {target}"
            )
        if not torch.equal(converted.setdefault(target, tensor), tensor):
            raise InputError(path, f"{name} differs from the tensor that it is tied to")
    # The config gives the alphabet, and frozen batch norm counts no batches.
    defaults = {
        name: model_weights[name]
        for name in model_weights
        if name.endswith((".codes", ".num_batches_tracked"))
    }
    if missing := [
        name for name in model_weights if name not in converted and name not in defaults
    ]:
        raise InputError(path, f"lacks {len(missing)} tensors, such as the one for {missing[0]}")
    return defaults | converted
