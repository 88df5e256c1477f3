"""Atomic writes, and detecting that a file has changed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from vtspot.errors import InputError


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a path at which to create a file or directory. On success it replaces `target`."""
    partial = _get_partial_path(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if partial.is_dir() and os.path.lexists(target):
                # A rename cannot replace a directory that has entries.
                obsolete = target.rename(_get_partial_path(target))
                partial.replace(target)
                _remove_path(obsolete)
            else:
                partial.replace(target)
        finally:
            _remove_path(partial)
    except OSError as error:
        raise InputError(target, f"cannot be written: {error.strerror or error}") from error


def remove_partial_files(target: Path) -> None:
    """Delete what killed writers of `target` left. The caller must exclude live writers."""
    for path in target.parent.glob(f"{_get_partial_prefix(target)}*"):
        _remove_path(path)


def get_file_version(path: Path) -> tuple[int, ...]:
    """Return a cache key that changes when the file at `path` is written or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _get_partial_path(target: Path) -> Path:
    # Unique, so that concurrent writers never share a file. Libraries choose a format by suffix.
    return target.with_name(f"{_get_partial_prefix(target)}{secrets.token_hex(6)}{target.suffix}")


def _get_partial_prefix(target: Path) -> str:
    # Hashed, since the target's name may already have the maximum length.
    return f".{crc32(os.fsencode(target.name)):08x}.partial"


def _remove_path(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
