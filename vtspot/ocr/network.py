"""An exported network with its settings, in the layout of PP-OCR's hub repositories."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from os import PathLike
from typing import Any

import cv2
import numpy as np
import yaml

from vtspot import PACKAGE_ROOT
from vtspot.errors import InputError
from vtspot.runtime.graph import Graph
from vtspot.runtime.weights import GRAPH, SETTINGS, find_network_directory


def load_sample_image(name: str) -> np.ndarray:
    """Return the ``scenes`` or the ``words`` that ``tools/draw_samples.py`` rendered."""
    file = PACKAGE_ROOT / "weights" / "samples" / f"{name}.jpg"
    return cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)


@cache  # A batch's workers inherit this from the process that checked the settings.
def _parse_settings(settings: bytes) -> Any:
    # The C loader, since a dictionary has up to 18,000 entries. It leaves every value as text,
    # so a character such as 1 or ~ stays a character.
    return yaml.load(settings, yaml.CBaseLoader)


class ExportedNetwork:
    """A graph and its settings file.

    Args:
        name, hub, weights: Where the network is; see :func:`find_network_directory`.
        exact: See :class:`Graph`.
        int8: The names of the networks that are known to keep their accuracy in 8-bit integers.
    """

    def __init__(
        self,
        name: str,
        hub: Mapping[str, str] | None = None,
        weights: str | PathLike | None = None,
        exact: bool = False,
        int8: Collection[str] = (),
    ) -> None:
        self.directory = find_network_directory(name, hub, weights)
        self.graph = Graph(
            self.directory / GRAPH, exact, self.get_samples if name in int8 else None
        )

    def get_samples(self) -> list[np.ndarray]:
        """Return typical inputs of the graph."""
        raise NotImplementedError

    @contextmanager
    def open_settings(self, role: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Yield the pre-processing steps by name and the post-processing settings.

        A setting that the block finds missing or malformed is reported as the file's fault.
        """
        path = self.directory / SETTINGS
        try:
            content = _parse_settings(path.read_bytes())
            steps = content["PreProcess"]["transform_ops"]
            yield {name: step[name] for step in steps for name in step}, content["PostProcess"]
        except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise InputError(path, f"not the settings of a {role}") from error
