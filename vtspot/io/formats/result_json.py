"""vtspot's own result format. It is lossless, so every other format can be exported from it."""

import json
from collections.abc import Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from vtspot.errors import InputError
from vtspot.registry import WRITERS
from vtspot.structures import SourceInfo, Span, Track, VideoResult

from .result_edits import build_track
from .result_schema import FORMAT_VERSION, ResultRecord, SettingsRecord, SourceRecord, TrackRecord
from .writer import Writer


@WRITERS.register_module("json")
class JsonWriter(Writer):
    """Writes one track per line, with its geometry last, for text editors and diffs."""

    names = ("{stem}.json",)

    def write(self, result: VideoResult, *paths: Path) -> None:
        # Surrogates, from file names that are not UTF-8, become JSON escapes and round-trip.
        with paths[0].open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write("{\n")
            for key, value in serialize_header(result).items():
                file.write(f'"{key}": {json.dumps(value, ensure_ascii=False)},\n')
            file.write('"tracks": [')
            for index, track in enumerate(result.tracks):
                file.write(",\n" if index else "\n")
                file.write(json.dumps(serialize_track(track), ensure_ascii=False))
            file.write("\n]\n}\n")


def serialize_header(result: VideoResult) -> dict[str, Any]:
    """Return the top-level JSON fields of `result`, except ``tracks``."""
    source = {name: getattr(result.source, name) for name in SourceRecord.__struct_fields__}
    header = {"format_version": FORMAT_VERSION, "source": source}
    if result.source.fingerprint:
        # Not in `source`, where earlier readers of this format version reject unknown keys.
        header["source_fingerprint"] = result.source.fingerprint
    return header | {
        "model": result.model,
        "settings": result.settings,
        "complete": result.complete,
        "notes": result.notes,
    }


def serialize_track(track: Track) -> dict[str, Any]:
    """Return the JSON object of `track`."""
    record = {
        "id": int(track.id),
        "text": track.text,
        "score": round(float(track.score), 4),
        "start": round(track.start, 6),
        "end": round(track.end, 6),
        "kind": track.kind,
        "best_frame": track.best_frame,
    }
    if track.ignored:
        record["ignored"] = True
    if track.edited:
        record["edited"] = True
    return record | {"spans": [_serialize_span(span) for span in track.spans]}


def _serialize_span(span: Span) -> dict[str, Any]:
    record = {
        "first": int(span.first),
        "last": int(span.last),
        "start": round(span.start, 6),
        "end": round(span.end, 6),
        "polygon": span.polygon.astype(float).round(1).tolist(),
    }
    if span.text is not None:
        record["text"] = span.text
    if span.ignored:
        record["ignored"] = True
    return record


def read_result(path: str | PathLike) -> VideoResult:
    """Return the result stored at `path`, with any edits applied."""
    try:
        return parse_result(Path(path).read_bytes(), path)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def parse_result(content: bytes, path: object) -> VideoResult:
    """Return the result in a file's `content`. `path` names the file in error messages."""
    try:
        # Unlike msgspec's parser, this one takes a BOM, UTF-16 and lone surrogates, and its
        # errors give a line number.
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"not a vtspot result: invalid JSON: {error}") from error
    if not isinstance(document, dict) or "format_version" not in document:
        raise InputError(path, "not a vtspot result: it has no format_version")
    if (version := document["format_version"]) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        cause = f"its format version is {version!r}, and this vtspot reads {FORMAT_VERSION}"
        raise InputError(path, cause)
    try:
        record = _validate(document, ResultRecord[dict[str, Any]])
        _validate(record.settings, SettingsRecord, "settings", strict=True)
        source_fields = msgspec.structs.asdict(record.source)
        source = SourceInfo(**source_fields, fingerprint=record.source_fingerprint)
        tracks = sorted(_parse_tracks(record.tracks, source), key=lambda track: track.start)
    except ValueError as error:
        raise InputError(path, str(error)) from error
    return VideoResult(source, tracks, record.model, record.settings, record.complete, record.notes)


def _parse_tracks(objects: list[dict[str, Any]], source: SourceInfo) -> Iterator[Track]:
    """Yield the tracks. One with a missing or repeated id, such as a copied line, gets a new id."""
    stored_ids = (fields.get("id") for fields in objects)
    new_ids = count(max((i for i in stored_ids if isinstance(i, int)), default=0) + 1)
    used_ids: set[int] = set()
    for index, fields in enumerate(objects):
        try:
            record = _validate(fields, TrackRecord)
            track_id = record.id
            while track_id is None or track_id in used_ids:
                track_id = next(new_ids)
            used_ids.add(track_id)
            yield build_track(record, track_id, source)
        except ValueError as error:
            name = f"track {fields['id']}" if "id" in fields else f"tracks[{index}]"
            raise ValueError(f"{name}: {error}") from error


def _validate[T](value: object, schema: type[T], root: str = "", strict: bool = False) -> T:
    """Return `value` as `schema`, or raise a ValueError that starts with the field's path.

    Unless `strict` is set, a number in quotes counts as a number.
    """
    try:
        return msgspec.convert(value, schema, strict=strict)
    except msgspec.ValidationError as error:
        cause, _, location = str(error).partition(" - at `$")
        field_path = (root + location.rstrip("`")).lstrip(".")
        cause = cause[0].lower() + cause[1:]
        raise ValueError(f"{field_path}: {cause}" if field_path else cause) from error
