"""Which inputs there are, and where the outputs of each go."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePath

from vtspot.errors import InputError
from vtspot.io.sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_frame_directory
from vtspot.structures import SourceInfo

MEDIA_SUFFIXES = {*IMAGE_SUFFIXES, *VIDEO_SUFFIXES}
#: The names of vtspot's own media outputs, and of hidden files.
_EXCLUDED_NAME = re.compile(r"\..*|.*\.(overlay|redacted)\.\w+|.*\.crops", re.DOTALL)


@dataclass(frozen=True)
class Job:
    """One video, image or directory of frames. Its outputs are ``output_directory/stem.*``."""

    source: Path
    output_directory: Path
    stem: str


def plan_jobs(inputs: Sequence[Path], output_root: Path) -> list[Job]:
    """List the jobs. A tree is mirrored in `output_root`; several trees each get a directory."""
    trees = {path for path in inputs if _is_tree(path)}
    jobs: dict[str, Job] = {}
    for path in inputs:
        mirror = output_root / path.resolve().name if len(trees) > 1 else output_root
        for source in _walk_tree(path, output_root.resolve(), set()) if path in trees else [path]:
            directory = mirror / source.parent.relative_to(path) if path in trees else output_root
            jobs.setdefault(os.path.realpath(source), Job(source, directory, _get_stem(source)))
    if not jobs:
        raise InputError(inputs[0], "holds no videos or images")
    return _rename_duplicates(list(jobs.values()))


def get_distinct_stems(sources: Sequence[PurePath]) -> list[str]:
    """Name each of the absolute `sources` by the part of its path that they do not share."""
    columns = zip(*(source.parent.parts for source in sources))
    shared_count = len(list(takewhile(lambda names: len(set(names)) == 1, columns)))
    stems = []
    for source in sources:
        # The anchor remains where the sources are on different Windows drives.
        anchor = re.sub(r"\W+", "_", source.anchor).strip("_")
        stems.append("_".join([anchor, *source.parts[1:]][shared_count:]))
    return stems


def _rename_duplicates(jobs: list[Job]) -> list[Job]:
    """Give the jobs that would share their outputs distinct stems."""

    def get_key(job: Job) -> str:
        return str(job.output_directory / job.stem).casefold()  # Many file systems ignore case.

    groups = defaultdict(list)
    for job in jobs:
        groups[get_key(job)].append(job)
    used_keys, renamed_jobs = set(groups), {}
    for group in (group for group in groups.values() if len(group) > 1):
        for job, stem in zip(group, get_distinct_stems([job.source.resolve() for job in group])):
            renamed = replace(job, stem=stem)
            while get_key(renamed) in used_keys:
                renamed = replace(renamed, stem=f"{renamed.stem}_")
            used_keys.add(get_key(renamed))
            renamed_jobs[job] = renamed
    return [renamed_jobs.get(job, job) for job in jobs]


def _get_stem(source: Path) -> str:
    try:
        return SourceInfo(os.path.abspath(source)).stem  # noqa: PTH100
    except OSError:  # Such as a name that is too long. Its job then fails with the cause.
        return source.stem


def _is_tree(path: Path) -> bool:
    # A directory that cannot be listed remains a job, which then fails with the cause.
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir() and not is_frame_directory(path)


def _walk_tree(directory: Path, output_root: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield the inputs under `directory`."""
    visited.add(directory.resolve())
    for path in sorted(directory.iterdir()):
        if _EXCLUDED_NAME.fullmatch(path.name):
            continue
        if not os.path.isdir(path):  # noqa: PTH112  Unlike Path's, it never raises.
            if path.suffix.lower() in MEDIA_SUFFIXES:
                yield path
        elif path.resolve() != output_root and path.resolve() not in visited:
            yield from _walk_tree(path, output_root, visited) if _is_tree(path) else [path]
