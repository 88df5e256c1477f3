"""The torch models and their registered components, laid out as in MMDetection."""

from . import (
    backbones,
    builtin,
    heads,
    layers,
    losses,
    necks,
    preprocessors,
    spotters,
    task_modules,
)

__all__ = [
    "backbones",
    "builtin",
    "heads",
    "layers",
    "losses",
    "necks",
    "preprocessors",
    "spotters",
    "task_modules",
]
