"""The record of what was written for a job, so that a later run can skip it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from vtspot.io.records import RECORDS_DIRECTORY, Record

from .plan import Job


@dataclass
class CompletionRecord(Record):
    """The finished outputs of one job.

    Attributes:
        key: A digest of the input's path and status, and of the settings; empty while the job is
            unfinished.
        formats: The formats that were written with that key.
        tracks: The track count.
        fingerprint: The input's content; empty in records of earlier releases.
    """

    key: str = ""
    formats: list[str] = field(default_factory=list)
    tracks: int = 0
    fingerprint: str = ""

    @classmethod
    def load(cls, job: Job) -> Self:
        """Return the record of `job`. If it is missing or invalid, the job counts as unfinished."""
        return cls.read(_get_path(job))

    def save(self, job: Job) -> None:
        self.write(_get_path(job))


def compute_key(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def stat_files(path: Path) -> list[tuple[str, int, int]]:
    """Return the name, size and modification time of a file, or of a directory's visible files."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    statuses = ((file, file.stat()) for file in files if file.is_file())
    return [(file.name, status.st_size, status.st_mtime_ns) for file, status in statuses]


def _get_path(job: Job) -> Path:
    return job.output_directory / RECORDS_DIRECTORY / f"{job.stem}.done"
