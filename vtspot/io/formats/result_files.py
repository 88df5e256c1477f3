"""Finding JSON results in a directory tree."""

import os
from collections.abc import Callable, Iterator
from os import PathLike

from vtspot.errors import InputError


def is_directory(path: str | PathLike) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  Unlike Path's, it never raises.


def iter_json_files(path: str | PathLike, on_error: Callable[[InputError], None]) -> Iterator[str]:
    """Yield `path` if it is no directory, and otherwise the visible JSON files under it."""

    def report_error(error: OSError) -> None:
        on_error(InputError(error.filename, str(error.strerror)))

    if not is_directory(path):
        yield os.fspath(path)
        return
    for directory, subdirectories, names in os.walk(os.fspath(path), onerror=report_error):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        for name in names:
            if name.lower().endswith(".json") and not name.startswith("."):
                yield f"{directory}{os.sep}{name}"
