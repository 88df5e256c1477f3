"""The contract of an output format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from vtspot.structures import VideoResult


class Writer(ABC):
    """An output format. Register it in ``WRITERS`` under the name that `--format` takes."""

    #: The files that it writes, as templates over ``{stem}``. A name that ends in a slash is a
    #: directory, which `write` creates.
    names: ClassVar[tuple[str, ...]]
    #: Formats whose files it writes too. They are not written a second time.
    includes: ClassVar[tuple[str, ...]] = ()

    def get_name_templates(self, source: Path) -> tuple[str, ...]:
        """Override this where the files depend on the kind of input."""
        return self.names

    @abstractmethod
    def write(self, result: VideoResult, *paths: Path) -> None:
        """Write one file for each of :attr:`names`. The caller makes that atomic."""

    def write_outputs(
        self, result: VideoResult, paths: Sequence[Path], targets: Sequence[Path]
    ) -> None:
        """Write to `paths`, which then become `targets`. Override this if a file names another."""
        self.write(result, *paths)
