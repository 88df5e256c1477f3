"""Reading the texts and times of a JSON result, with its geometry decoded on demand."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, cast

import msgspec

from vtspot.errors import InputError
from vtspot.structures import SourceInfo, Track

from .result_edits import build_track
from .result_json import parse_result
from .result_schema import (
    FORMAT_VERSION,
    ResultRecord,
    Seconds,
    SourceRecord,
    TrackHeader,
    TrackRecord,
)


class _IndexedTrack(TrackHeader, kw_only=True, gc=False):
    """A track as vtspot writes it, with no field omitted. `spans` is left as JSON."""

    id: int
    start: Seconds
    end: Seconds
    spans: msgspec.Raw


_DECODER = msgspec.json.Decoder(ResultRecord[_IndexedTrack])


class TrackText(Protocol):
    """The fields of a :class:`Track` that need no geometry."""

    id: int
    text: str
    start: float
    end: float


class ResultTexts(NamedTuple):
    """The source's path, the tracks, and a function that returns a whole track by its index."""

    source: str
    tracks: Sequence[TrackText]
    load_track: Callable[[int], Track]


def read_texts(path: Path | str) -> ResultTexts | None:
    """Return None for valid JSON that is not a vtspot result."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123  Path is slower.
            content = file.read()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    # The full parser handles the rest: other encodings, omitted fields, and error messages.
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        record = _DECODER.decode(content)
        has_unique_ids = len({track.id for track in record.tracks}) == len(record.tracks)
        if record.format_version == FORMAT_VERSION and has_unique_ids:
            load_track = partial(_load_track, path, record.source, record.tracks)
            return ResultTexts(record.source.path, record.tracks, load_track)
    if _is_other_document(content):
        return None
    result = parse_result(content, path)
    tracks = cast("list[TrackText]", result.tracks)
    return ResultTexts(result.source.path, tracks, result.tracks.__getitem__)


def _is_other_document(content: bytes) -> bool:
    """Whether `content` is valid JSON of another format. Invalid JSON may be a damaged result."""
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        return False
    return not isinstance(document, dict) or "format_version" not in document


def _load_track(
    path: Path | str, source: SourceRecord, tracks: list[_IndexedTrack], index: int
) -> Track:
    track = tracks[index]
    try:
        record = msgspec.json.decode(msgspec.json.encode(track), type=TrackRecord, strict=False)
        return build_track(record, track.id, SourceInfo(**msgspec.structs.asdict(source)))
    except ValueError as error:
        raise InputError(path, f"track {track.id}: {error}") from error
