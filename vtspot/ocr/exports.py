"""The directories that tools/export.py writes for TESTR and TransDETR."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from vtspot.errors import InputError, UsageError
from vtspot.io.files import write_atomically
from vtspot.runtime.graph import Graph
from vtspot.runtime.packaged import resolve_weights

FORMAT_VERSION = 1
SETTINGS_FILE = "settings.json"


def write_settings(directory: Path, model: str, settings: dict[str, Any]) -> None:
    """Complete an export. Write the graphs first: this file marks them as valid."""
    content = {"format_version": FORMAT_VERSION, "model": model, "settings": settings}
    with write_atomically(directory / SETTINGS_FILE) as path:
        path.write_text(json.dumps(content, ensure_ascii=False, indent=2), "utf-8")


def find_export(model: Mapping[str, Any], weights: str | PathLike | None) -> dict[str, Any] | None:
    """Return the config that runs the export `weights` of a torch `model`, with its `test_cfg`.

    Return None if `weights` is no export directory, or the model has no exported form.
    """
    name = str(model["type"]).removeprefix("vtspot.")
    if weights is None or name not in ("TESTR", "TransDETR"):
        return None
    if not (resolve_weights(weights) / SETTINGS_FILE).is_file():
        return None
    return {**model.get("test_cfg", {}), "type": f"Exported{name}", "weights": weights}


def open_export(
    weights: str | PathLike | None, model: str, *graphs: str
) -> tuple[dict[str, Any], list[Graph]]:
    """Return the settings and the named graphs of the directory that `model` was exported to."""
    if weights is None:
        raise UsageError(f"an exported {model} needs --weights: the directory from tools/export.py")
    directory = resolve_weights(weights)
    path = directory / SETTINGS_FILE
    if not path.is_file():
        raise InputError(weights, f"is not a directory from tools/export.py: it has no {path.name}")
    try:
        content = json.loads(path.read_bytes())
        version, name, settings = content["format_version"], content["model"], content["settings"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(path, "is damaged; export the model again") from error
    if version != FORMAT_VERSION:
        raise InputError(path, f"has format version {version}, which needs a newer vtspot")
    if name != model:
        raise InputError(weights, f"holds an exported {name}, not {model}")
    files = [directory / f"{graph}.onnx" for graph in graphs]
    for file in files:
        if not file.is_file():
            raise InputError(file, "is missing; export the model again")
    # The graphs compute coordinates, and bf16 would move those by whole pixels.
    return settings, [Graph(file, exact=True) for file in files]
