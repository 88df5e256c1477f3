"""One offline HTML page for proofreading a result, with everything but the video inside it."""

import json
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

from vtspot.errors import InputError
from vtspot.io.formats.result_json import serialize_header, serialize_track
from vtspot.io.formats.subtitles import AssWriter
from vtspot.io.formats.writer import Writer
from vtspot.io.notes import emit_note
from vtspot.registry import WRITERS
from vtspot.structures import TRACK_KINDS, VideoResult

from ..footage import open_footage

#: The files in `scripts/`. Each uses only those before it at load time.
SCRIPT_NAMES = (
    *("dom", "time", "text", "tracks", "store", "search"),
    *("layout/lines", "layout/grouping", "layout/cues", "subtitles", "save"),
    *("player", "copy", "viewport", "timeline", "table", "form", "editor", "main"),
)


@WRITERS.register_module("html")
class ReportWriter(Writer):
    """Writes the report, which is also an editor for the result."""

    names = ("{stem}.html",)

    def write(self, result: VideoResult, *paths: Path) -> None:
        from .document import escape_text, read_asset, render_document

        source = result.source
        title = Path(source.path).name or "Frames"
        notes = result.notes if result.complete else ["This result is incomplete.", *result.notes]
        data = json.dumps(_build_page_data(result, paths[0].parent), separators=(",", ":"))
        body = Template(read_asset("report.html")).substitute(
            title=escape_text(title),
            about=escape_text(f"{source.width}×{source.height}, model {result.model}"),
            notes="".join(f"<p>{escape_text(text)}</p>" for text in notes),
            kinds="".join(f"<option>{kind}</option>" for kind in TRACK_KINDS),
            # Inside a script element, only "<" can end the data or change how it is parsed.
            data=data.replace("<", "\\u003c"),
        )
        scripts = [f"scripts/{name}.js" for name in SCRIPT_NAMES]
        paths[0].write_bytes(render_document(title, body, "report.css", scripts))


def _build_page_data(result: VideoResult, directory: Path) -> dict[str, Any]:
    from vtspot.io.sources import IMAGE_SUFFIXES, open_source

    from .document import get_relative_url
    from .images import ReportImages

    path = Path(result.source.path)
    is_video = not (path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES)
    images, first_frame_time = ReportImages(), 0.0
    try:
        images.collect(result, open_footage(result))
        first_frame_time = next(iter(open_source(path))).start
    except InputError as error:
        emit_note(f"the report has no images: {error}")
    tracks = [serialize_track(track) for track in result.tracks]
    # Edits stay with these tracks when the report is written again or its video moves.
    digest = sha256(json.dumps([result.source.stem, tracks]).encode()).hexdigest()
    header = serialize_header(result)
    header["source"]["path"] = path.name  # Reports are shared, and an absolute path is private.
    source_url = get_relative_url(path, directory) if result.source.path else None
    return {
        "result": header | {"tracks": tracks},
        "storageKey": f"vtspot-edits-1:{digest[:32]}",
        "stem": result.source.stem,
        "sourceUrl": source_url,
        "videoUrl": source_url if is_video else None,
        "firstFrameTime": first_frame_time,
        "assHeader": AssWriter().format_header(result.source),
        "crops": images.crops,
        "keyframes": images.keyframes,
    }
