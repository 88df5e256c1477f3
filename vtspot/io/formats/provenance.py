"""The record of what each output was made from."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import inf
from pathlib import Path
from typing import Self

from vtspot.errors import InputError
from vtspot.io.fingerprint import has_content
from vtspot.io.records import Record, get_record_path
from vtspot.structures import SourceInfo, VideoResult

from .result_json import read_result


@dataclass
class Provenance(Record):
    """The input and the settings behind one output. Earlier releases stored the first two fields.

    Attributes:
        source: The input's real path.
        checksums: The contents that vtspot has written to this output; empty if it wrote none.
        fingerprint: The input's content; empty if it is not known.
        model: The model's name; None if the record does not state the settings.
        start, end: The spotted range in seconds.
        has_region: Only a part of the frame was spotted, or the tracks were filtered.
        edited_result: The real path of the JSON that it was exported from, if that had edits.
    """

    source: str = ""
    checksums: list[str] = field(default_factory=list)
    fingerprint: str = ""
    model: str | None = None
    start: float | None = None
    end: float | None = None
    has_region: bool = False
    edited_result: str = ""

    @classmethod
    def from_result(cls, result: VideoResult, result_path: Path | None = None) -> Self:
        """Describe the outputs of `result`, which was read from `result_path` if that is given."""
        is_edited = result_path is not None and not is_unmodified(result_path)
        return cls(
            source=result.source.path and os.path.realpath(result.source.path),
            fingerprint=result.source.fingerprint,
            model=result.model,
            start=result.settings.get("start"),
            end=result.settings.get("end"),
            has_region=any(map(result.settings.get, ("region", "filter"))),
            edited_result=os.path.realpath(result_path) if result_path and is_edited else "",
        )

    @classmethod
    def load(cls, output: Path) -> Self:
        return cls.read(get_record_path(output.parent, output.name))

    def save(self, output: Path) -> None:
        self.write(get_record_path(output.parent, output.name))

    def has_same_content(self, newer: Provenance) -> bool:
        """Whether both inputs are known to be one video, which may have moved or grown."""
        if not (self.fingerprint and newer.fingerprint):
            return False
        fingerprints = sorted((self.fingerprint, newer.fingerprint))
        # A sampled fingerprint is a prefix of the same file's whole one.
        return fingerprints[1].startswith(fingerprints[0]) or all(
            has_content(Path(newer.source), fingerprint) for fingerprint in fingerprints
        )

    def covers_range(self, other: Provenance) -> bool:
        starts_earlier = (self.start or 0) <= (other.start or 0)
        return starts_earlier and (self.end or inf) >= (other.end or inf)


def load_provenance(output: Path, result_path: Path) -> Provenance:
    """Return the record of `output`. If it has no settings, they are those at `result_path`."""
    record = Provenance.load(output)
    if record.checksums and record.model is None:
        with suppress(InputError):
            inferred = Provenance.from_result(read_result(result_path), result_path)
            if inferred.source == record.source:
                inferred.checksums = record.checksums
                return inferred
    return record


def locate_source(source: SourceInfo, directories: Iterable[Path]) -> str:
    """Return ``source.path`` if it exists, or else its path in the records of `directories`.

    A JSON that was saved from a report on another machine has no valid path.
    """
    if not source.fingerprint or os.access(source.path, os.F_OK):
        return source.path
    for directory, suffix in product(directories, ("json", "html")):
        recorded_path = Provenance.load(directory / f"{source.stem}.{suffix}").source
        if recorded_path and has_content(Path(recorded_path), source.fingerprint):
            return recorded_path
    return source.path


def is_unmodified(output: Path) -> bool:
    """Whether vtspot wrote `output`, and nobody has changed it since."""
    return compute_checksum(output) in Provenance.load(output).checksums


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of a file or of a directory's entries, or "" if it cannot be read."""
    try:
        if path.is_dir():
            entries = [(e.name, compute_checksum(e)) for e in sorted(path.glob("[!.]*"))]
            return hashlib.sha256(ascii(entries).encode()).hexdigest()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return ""
