"""An HTML page of hits, each with a thumbnail and a link into its report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from vtspot.errors import InputError
from vtspot.geometry.polygons import get_bounds
from vtspot.io.files import write_atomically
from vtspot.io.formats.result_json import read_result
from vtspot.io.notes import emit_note
from vtspot.structures import Frame, Track, VideoResult
from vtspot.visualization.drawing import get_track_color
from vtspot.visualization.footage import open_footage
from vtspot.visualization.report.document import (
    encode_image,
    escape_text,
    get_relative_url,
    render_document,
)
from vtspot.visualization.report.images import ReportImages, select_frame
from vtspot.visualization.report.ticker import needs_stitching

from . import Hit
from .phrases import find_common_frame

#: The page lists only the closest hits, as each thumbnail needs a seek in its video.
MAX_HIT_COUNT = 200
MAX_THUMBNAIL_SIDE = 480
#: The context around the text in a thumbnail, in heights of the text's box.
CONTEXT_RATIO = 1.5
_MARKER = '<main id="vtspot-hits">'


def check_page_path(path: Path) -> None:
    """Refuse to replace any file but an earlier page of hits."""
    if path.is_dir():
        raise InputError(path, "it is a directory; --html takes the name of a file")
    if path.exists():
        with path.open("rb") as file:
            if _MARKER.encode() not in file.read(1 << 16):
                raise InputError(path, "it exists and is not a page of hits; choose another name")


def write_hits_page(query: str, hits: Sequence[Hit], path: Path) -> None:
    """Write the first `MAX_HIT_COUNT` of `hits` as one offline page."""
    check_page_path(path)
    listed_hits = hits[:MAX_HIT_COUNT]
    load_result = lru_cache(maxsize=1)(read_result)
    # In file order, so that each result is parsed once.
    cards = {
        hit: _render_card(hit, load_result(hit.result_path), path.parent)
        for hit in sorted(listed_hits, key=lambda hit: hit.result_path)
    }
    summary = f"{len(hits)} hit" if len(hits) == 1 else f"{len(hits)} hits"
    if len(listed_hits) < len(hits):
        summary = f"The first {len(listed_hits)} of {summary}"
    body = (
        f"{_MARKER}<h1>{escape_text(query)}</h1><p>{summary}</p>\n"
        f"<ol>{''.join(cards[hit] for hit in listed_hits)}</ol></main>"
    )
    with write_atomically(path) as partial_path:
        partial_path.write_bytes(render_document("Search", body, "hits.css"))


def _render_card(hit: Hit, result: VideoResult, directory: Path) -> str:
    tracks_by_id = {track.id: track for track in result.tracks}
    tracks = [tracks_by_id[track_id] for track_id in hit.track_ids]
    time, thumbnail = hit.start, ""
    try:
        frame = _read_frame(result, tracks, hit.match.position)
        time = (frame.start + frame.end) / 2
        image_url = encode_image(_draw_thumbnail(frame, tracks), MAX_THUMBNAIL_SIDE)
        thumbnail = f'<img src="{image_url}" alt="">'
    except InputError as error:
        emit_note(f"hits without a thumbnail: {error}")
    report_path = Path(hit.result_path).with_suffix(".html")
    if report_path.is_file():
        url = f"{get_relative_url(report_path, directory)}#track={tracks[0].id}&t={time:.4f}"
    else:
        url = f"{get_relative_url(hit.source, directory)}#t={time:.4f}"
        remedy = "`vtspot export` with `--format html` writes one"
        emit_note(f"hits link to the video where no report is beside the JSON; {remedy}")
    minutes, seconds = divmod(int(time), 60)
    caption = f"{Path(hit.source).name} · {minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return (
        f'<li><a href="{escape_text(url)}">{thumbnail}'
        f'<div class="text" dir="auto">{escape_text(" ".join(hit.text.splitlines()))}</div>'
        f'<div class="caption" title="{escape_text(hit.source)}">{escape_text(caption)}</div>'
        "</a></li>\n"
    )


def _read_frame(result: VideoResult, tracks: list[Track], position: float) -> Frame:
    """Return a frame that shows `tracks`; for a ticker, its text at the fraction `position`."""
    track = tracks[0]
    if len(tracks) == 1 and needs_stitching(track, result.source.width):
        images = ReportImages()
        frames = open_footage(replace(result, settings={"start": track.start}))
        images.collect(replace(result, tracks=tracks), frames)
        crops = images.crops.get(track.id, [])
        time = next((crop["time"] for crop in crops if crop["position"] >= position), track.start)
    else:
        index = select_frame(track, result.source)
        if len(tracks) > 1:
            index = find_common_frame(tracks) or 0
        span = track.at(index) or track.spans[0]
        fraction = (max(index, span.first) - span.first + 0.5) / (span.last - span.first + 1)
        time = span.start + fraction * (span.end - span.start)
    return next(iter(open_footage(replace(result, settings={"start": time}))))


def _draw_thumbnail(frame: Frame, tracks: list[Track]) -> np.ndarray:
    """Return the region of `frame` around `tracks`, with their polygons outlined."""
    image = frame.image.copy()
    polygons = [(track.at(frame.index) or track.best_span).polygon for track in tracks]
    box = get_bounds(np.concatenate(polygons)).reshape(2, 2)
    width, height = box[1] - box[0]
    half_size = np.array([width, height]) / 2 + CONTEXT_RATIO * min(width, height)
    half_size = np.maximum(half_size, half_size[::-1] * (16 / 9, 9 / 16)) + 1
    thickness = max(1, round(3 * half_size.max() / MAX_THUMBNAIL_SIDE))
    for track, polygon in zip(tracks, polygons):
        points = [polygon.round().astype(np.int32)]
        cv2.polylines(image, points, True, get_track_color(track.id), thickness, cv2.LINE_AA)
    frame_size = np.array(image.shape[1::-1])
    size = np.minimum(2 * half_size, frame_size).astype(int)
    left, top = (box.mean(axis=0) - half_size).clip(0, frame_size - size).astype(int)
    return image[top : top + size[1], left : left + size[0]]
