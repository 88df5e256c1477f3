"""Word crops: a directory or a zip of images, and `labels.tsv` with file TAB text."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from vtspot.errors import InputError

from .files import write_atomically

LABELS = "labels.tsv"


def read_word_crops(path: Path) -> list[tuple[bytes, str]]:
    """Return each crop's image file and its text."""
    try:
        if not path.is_file():
            return _read_crops(path)
        with zipfile.ZipFile(path) as archive:
            return _read_crops(zipfile.Path(archive))
    except FileNotFoundError as error:
        raise InputError(error.filename or error, "no such file") from error
    except (OSError, UnicodeError, zipfile.BadZipFile) as error:
        raise InputError(path, f"cannot be read: {error}") from error


def _read_crops(root: Path | zipfile.Path) -> list[tuple[bytes, str]]:
    crops = []
    for number, line in enumerate((root / LABELS).read_text(encoding="utf-8-sig").split("\n"), 1):
        name, tab, text = line.partition("\t")
        if line.strip() and not tab:
            raise InputError(root / LABELS, f"line {number} has no tab between file and text")
        if name.strip():
            crops.append(((root / name.strip()).read_bytes(), text.strip()))
    if not crops:
        raise InputError(root / LABELS, "lists no images")
    return crops


def write_word_crops(directory: Path, crops: Iterable[tuple[bytes, str]]) -> None:
    """Write JPEG files with their texts. The label file gets its final name last."""
    with (
        write_atomically(directory / LABELS) as partial,
        partial.open("w", encoding="utf-8") as labels,
    ):
        for index, (image, text) in enumerate(crops):
            (directory / f"{index:07}.jpg").write_bytes(image)
            labels.write(f"{index:07}.jpg\t{text}\n")
