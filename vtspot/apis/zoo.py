"""From a model's name to its config."""

from difflib import get_close_matches
from os import PathLike
from pathlib import Path

from mmengine.config import Config

from vtspot import config_path
from vtspot.errors import InputError, UsageError


def find_model_configs() -> dict[str, Path]:
    """Return the shipped configs by name. Paths that start with _ are only base configs."""
    return {path.stem: path for path in sorted(Path(config_path()).glob("[!_]*/[!_]*.py"))}


def load_config(model: str | PathLike) -> Config:
    """Return the config of a shipped model's name, or of a file."""
    configs = find_model_configs()
    path = configs.get(str(model), Path(model))
    if not path.is_file():
        similar = get_close_matches(str(model).lower(), configs, n=1)
        hint = f"did you mean {similar[0]}?" if similar else "`vtspot models` lists the names"
        raise UsageError(f"unknown model {str(model)!r}; {hint}")
    try:
        config = Config.fromfile(path)
    except Exception as error:  # A config is a program, and may raise anything.
        raise InputError(path, f"not a model's config: {error}".splitlines()[0]) from error
    if "type" not in config.get("model", {}):
        raise InputError(path, "not a model's config: it has no model with a type")
    return config
