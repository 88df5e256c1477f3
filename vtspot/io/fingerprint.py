"""Identifying an input by its content.

A fingerprint is ``size-sample-whole``: a digest of a few blocks, then one of every byte. A sampled
fingerprint omits the latter. It takes constant time and tells recordings apart, but not two
versions of one video in a constant-size codec such as DNxHR.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .files import get_file_version
from .sources import IMAGE_SUFFIXES

_BLOCK_SIZE = 1 << 16
_SAMPLE_COUNT = 8
_CHUNK_SIZE = 1 << 20


def compute_fingerprint(path: Path, sampled: bool = False) -> str:
    """Return the fingerprint of a file, or of the visible images in a directory."""
    size = 0 if path.is_dir() else path.stat().st_size
    fingerprint = f"{size}-{_hash_sample(path, size)}"
    return fingerprint if sampled else f"{fingerprint}-{_hash_whole(path, size)}"


def has_content(path: Path, fingerprint: str) -> bool:
    """Whether `path` has the content of `fingerprint`. A file may have grown since."""
    with suppress(OSError, ValueError):
        size, sample_digest, *whole_digest = fingerprint.split("-")
        if _hash_sample(path, int(size)) == sample_digest:
            return not whole_digest or whole_digest == [_hash_whole(path, int(size))]
    return False


def _hash_sample(path: Path, size: int) -> str:
    """Hash evenly spaced blocks of the first `size` bytes, or evenly spaced frame files."""
    if path.is_dir():
        return _hash_frame_files(path, _hash_sample, _SAMPLE_COUNT)
    digest = hashlib.sha256()
    block_size = min(size, _BLOCK_SIZE)
    with path.open("rb") as file:
        for index in range(_SAMPLE_COUNT):
            file.seek((size - block_size) * index // (_SAMPLE_COUNT - 1))
            digest.update(file.read(block_size))
    return digest.hexdigest()[:32]


def _hash_whole(path: Path, size: int) -> str:
    """Hash the first `size` bytes, or every frame file."""
    if path.is_dir():
        return _hash_frame_files(path, _hash_whole)
    return _hash_file_version(path, size, get_file_version(path))


@lru_cache(maxsize=2)  # Spotting, the output check and each writer hash the same file.
def _hash_file_version(path: Path, size: int, version: tuple[int, ...]) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for offset in range(0, size, _CHUNK_SIZE):
            digest.update(file.read(min(_CHUNK_SIZE, size - offset)))
    return digest.hexdigest()[:32]


def _hash_frame_files(
    directory: Path, hash_file: Callable[[Path, int], str], max_count: int | None = None
) -> str:
    """Hash the name and size of each image, and the content of up to `max_count` of them."""
    files = [file for file in directory.glob("[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES]
    files = sorted(filter(Path.is_file, files))
    digest = hashlib.sha256()
    for file in files:
        digest.update(os.fsencode(f"{file.name}/{file.stat().st_size}/"))
    stride = len(files) // max_count + 1 if max_count else 1
    for file in files[::stride]:
        with suppress(OSError):  # An unreadable frame is reported when it is decoded.
            digest.update(hash_file(file, file.stat().st_size).encode())
    return digest.hexdigest()[:32]
