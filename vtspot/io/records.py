"""The small JSON records that vtspot keeps beside its outputs."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import msgspec

from vtspot.errors import InputError

from .files import remove_partial_files, write_atomically

RECORDS_DIRECTORY = ".vtspot"


@dataclass(kw_only=True)
class Record:
    """A JSON record. Its subclasses give every field a default."""

    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the record at `path`, or the defaults if it is missing or invalid."""
        try:
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except OSError, ValueError:
            return cls()

    def write(self, path: Path) -> None:
        """Write the record. The caller holds :func:`lock_outputs`."""
        remove_partial_files(path)
        with write_atomically(path) as partial:
            partial.write_text(json.dumps(asdict(self)))


def get_record_path(directory: Path, name: str) -> Path:
    # Hashed, since `name` may already have the maximum length.
    return directory / RECORDS_DIRECTORY / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


@contextmanager
def lock_outputs(directory: Path, stem: str) -> Iterator[None]:
    """Exclude other processes from the outputs and records of `stem`. The lock is reentrant."""
    from filelock import FileLock

    path = get_record_path(directory.resolve(), stem.casefold()).with_suffix(".lock")
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire()
    except OSError as error:
        raise InputError(path, f"cannot be locked: {error.strerror or error}") from error
    try:
        yield
    finally:
        lock.release()
