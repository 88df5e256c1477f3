"""vtspot's registries. Each is a child of mmengine's root, so `mmocr.X` resolves from here."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from importlib import import_module
from inspect import signature
from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry

from vtspot.errors import UsageError


class LightRegistry(Registry):
    """A registry that finds and builds its entries without importing torch.

    mmengine's own logs every lookup, and its logger imports torch. Names that are not
    registered here are looked up in ``fallback``.
    """

    def __init__(self, name: str, locations: list[str], fallback: Registry | None = None) -> None:
        super().__init__(name, scope="vtspot", locations=locations)
        self.fallback = fallback

    def import_from_location(self) -> None:
        for location in self._locations:
            import_module(location)

    def get(self, key: str) -> Any:
        self.import_from_location()
        entry = self.module_dict.get(key.removeprefix("vtspot."))
        return self.fallback.get(key) if entry is None and self.fallback is not None else entry

    def find_similar(self, name: str, cutoff: float = 0.8) -> list[str]:
        """Return the registered names that are nearest to a misspelt one."""
        self.import_from_location()
        return get_close_matches(name, self.module_dict, cutoff=cutoff)

    def resolve(self, type_name: Any) -> Any:
        """Return the class or function that a config's ``type`` stands for."""
        try:
            entry = self.get(type_name) if isinstance(type_name, str) else type_name
        except ImportError:  # The fallback needs torch.
            if not self.find_similar(type_name):
                raise
            entry = None
        if entry is None:
            nearest = ", ".join(self.find_similar(str(type_name), cutoff=0))
            hint = "a type of your own needs its module in custom_imports"
            raise UsageError(
                f"unknown type {type_name!r}; the nearest known are {nearest}, and {hint}"
            )
        return entry

    def build(self, cfg: Mapping[str, Any], /, **defaults: Any) -> Any:
        arguments = {**defaults, **cfg}
        if "type" not in arguments:
            raise UsageError(f"the config with the keys {', '.join(arguments)} has no type")
        entry = self.resolve(arguments.pop("type"))
        arguments.pop("_scope_", None)  # Added to configs that are inherited through `vtspot::`.
        try:
            signature(entry).bind(**arguments)
        except TypeError as error:
            raise UsageError(f"the config of {entry.__name__}: {error}") from error
        return entry(**arguments)


def _create_child(parent: Registry, locations: Sequence[str] = ("vtspot.engine",)) -> Registry:
    return Registry(parent.name, parent=parent, scope="vtspot", locations=list(locations))


# What the Runner builds. These need the `train` extra.
MODELS = _create_child(root.MODELS, ["vtspot.models", "vtspot.engine"])
TASK_UTILS = _create_child(root.TASK_UTILS, ["vtspot.models"])
WEIGHT_INITIALIZERS = _create_child(root.WEIGHT_INITIALIZERS, ["vtspot.models"])
DATASETS = _create_child(root.DATASETS, ["vtspot.datasets"])
DATA_SAMPLERS = _create_child(root.DATA_SAMPLERS, ["vtspot.datasets"])
TRANSFORMS = _create_child(root.TRANSFORMS, ["vtspot.datasets"])
FUNCTIONS = _create_child(root.FUNCTIONS, ["vtspot.datasets"])
EVALUATOR = _create_child(root.EVALUATOR)
HOOKS = _create_child(root.HOOKS)
LOG_PROCESSORS = _create_child(root.LOG_PROCESSORS)
LOOPS = _create_child(root.LOOPS)
METRICS = _create_child(root.METRICS)
MODEL_WRAPPERS = _create_child(root.MODEL_WRAPPERS)
OPTIM_WRAPPER_CONSTRUCTORS = _create_child(root.OPTIM_WRAPPER_CONSTRUCTORS)
OPTIM_WRAPPERS = _create_child(root.OPTIM_WRAPPERS)
OPTIMIZERS = _create_child(root.OPTIMIZERS)
PARAM_SCHEDULERS = _create_child(root.PARAM_SCHEDULERS)
RUNNERS = _create_child(root.RUNNERS)
VISBACKENDS = _create_child(root.VISBACKENDS)
VISUALIZERS = _create_child(root.VISUALIZERS)

# Image and video spotters and their parts. Those that need torch are registered in MODELS.
SPOTTERS = LightRegistry("spotter", ["vtspot.ocr", "vtspot.tracking"], fallback=MODELS)
# Output formats, by the names that `--format` takes.
WRITERS = LightRegistry("writer", ["vtspot.io.formats", "vtspot.visualization"])
