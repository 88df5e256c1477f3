"""Submission zips for the Robust Reading Competition's server, and for TrackEval."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from vtspot.errors import InputError, UsageError
from vtspot.structures import VideoResult

from .annotations.names import shorten_name
from .files import write_atomically
from .formats.icdar import get_submission_corners, iter_txt_lines, iter_xml_lines
from .formats.mot import format_mot_lines
from .transcriptions import normalize_official


def write_submission(
    results: Mapping[str, VideoResult], path: Path, challenge: str, with_texts: bool = True
) -> None:
    """Write a flat zip.

    Args:
        challenge: ``icdar2015-video``, ``dstext``, ``icdar2015`` or ``motchallenge``.
        with_texts: True for the end-to-end tasks, False for tracking and detection.
    """
    names_by_stem: dict[str, str] = {}
    for name, result in results.items():
        stem = _get_stem(name, challenge)
        if names_by_stem.setdefault(stem, name) != name:
            raise InputError(path, f"{names_by_stem[stem]} and {name} would both be called {stem}")
        if not result.complete:
            raise InputError(name, "the result is incomplete: the video was not fully decoded")
        if result.settings.get("level") == "line" and challenge != "motchallenge":
            raise InputError(name, f"has lines, but {challenge} has words; spot with --level word")
        if challenge == "icdar2015" and result.source.frame_count > 1:
            raise UsageError(f"{name} is a video, and {challenge} is a challenge on images")
    with (
        write_atomically(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for stem, name in names_by_stem.items():
            for suffix, lines in _format_files(results[name], challenge, with_texts).items():
                archive.writestr(stem + suffix, "".join(lines))


def _get_stem(name: str, challenge: str) -> str:
    if challenge == "motchallenge":
        return name
    return f"res_{shorten_name(name) if challenge == 'icdar2015-video' else name}"


def _format_files(
    result: VideoResult, challenge: str, with_texts: bool
) -> dict[str, Iterator[str]]:
    """Return the lines of each file for one result, by suffix."""
    if challenge == "motchallenge":
        return {".txt": format_mot_lines(result)}
    if challenge == "icdar2015":
        return {".txt": _format_image_lines(result, with_texts)}
    files = {".xml": iter_xml_lines(result)}
    if with_texts:
        files[".txt"] = iter_txt_lines(result, normalize_official)
    return files


def _format_image_lines(result: VideoResult, with_texts: bool) -> Iterator[str]:
    for track in result.tracks:
        cells = [
            str(value)
            for point in get_submission_corners(track.spans[0].polygon)
            for value in point
        ]
        if with_texts:
            cells.append(" ".join(track.text.split()))
        yield ",".join(cells) + "\n"
