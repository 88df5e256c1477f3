"""SRT, WebVTT and ASS: one cue for each appearance of a subtitle."""

import html
import math
from abc import abstractmethod
from pathlib import Path

from vtspot.io.notes import emit_note
from vtspot.io.text import escape_controls
from vtspot.layout.cues import Cue, build_cues, find_omitted_tracks
from vtspot.registry import WRITERS
from vtspot.structures import SourceInfo, VideoResult

from .writer import Writer

# SRT and ASS have no escapes. An invisible joiner breaks up what would be a tag or a command;
# braces hide their contents whatever they hold, so they become their full-width forms.
JOINER = "\u2060"
_ESCAPES = str.maketrans({"{": "｛", "}": "｝", "\\": f"\\{JOINER}"})
#: Wrap style 2 breaks lines only where the video did.
_ASS_HEADER = """[Script Info]
ScriptType: v4.00+
WrapStyle: 2
ScaledBorderAndShadow: yes
PlayResX: {width}
PlayResY: {height}

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, \
Bold, Italic, Underline, StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, \
Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,Arial,20,&H00FFFFFF,&H000000FF,&H00000000,&H00000000,\
0,0,0,0,100,100,0,0,1,2,2,2,10,10,10,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
"""


def format_timestamp(seconds: float, separator: str = ".", decimals: int = 3) -> str:
    """Return ``HH:MM:SS.fff``, rounded down: a later time would take effect one frame late."""
    ticks = math.floor(max(seconds, 0) * 10**decimals + 1e-6)
    whole_seconds, fraction = divmod(ticks, 10**decimals)
    minutes, second = divmod(whole_seconds, 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour:02}:{minute:02}:{second:02}{separator}{fraction:0{decimals}}"


class SubtitleWriter(Writer):
    """Writes a header, and then each cue."""

    def write(self, result: VideoResult, *paths: Path) -> None:
        cues = build_cues(result)
        _warn_about_omissions(result, cues)
        entries = [self.format_header(result.source)]
        for number, cue in enumerate(cues, 1):
            rows = (row.strip() for line in cue.lines for row in line.text.splitlines())
            # An empty row would end the cue.
            entries.append(
                self.format_cue(number, cue, [escape_controls(row) for row in rows if row])
            )
        paths[0].write_text("".join(entries), "utf-8", newline="\n")

    def format_header(self, source: SourceInfo) -> str:
        return ""

    @abstractmethod
    def format_cue(self, number: int, cue: Cue, rows: list[str]) -> str:
        """Return the cue's entry. `rows` are its lines of text, not yet escaped."""


@WRITERS.register_module("srt")
class SrtWriter(SubtitleWriter):
    """SubRip."""

    names = ("{stem}.srt",)

    def format_cue(self, number: int, cue: Cue, rows: list[str]) -> str:
        text = "\n".join(rows).translate(_ESCAPES)
        text = text.replace("<", f"<{JOINER}").replace("-->", f"--{JOINER}>")
        start, end = (format_timestamp(time, ",") for time in (cue.start, cue.end))
        return f"{number}\n{start} --> {end}\n{text}\n\n"


@WRITERS.register_module("vtt")
class VttWriter(SubtitleWriter):
    """WebVTT."""

    names = ("{stem}.vtt",)

    def format_header(self, source: SourceInfo) -> str:
        return "WEBVTT\n\n"

    def format_cue(self, number: int, cue: Cue, rows: list[str]) -> str:
        text = html.escape("\n".join(rows), quote=False).replace("\\", f"\\{JOINER}")
        return (
            f"{number}\n{format_timestamp(cue.start)} --> {format_timestamp(cue.end)}\n{text}\n\n"
        )


@WRITERS.register_module("ass")
class AssWriter(SubtitleWriter):
    """Advanced SubStation Alpha, with each cue's position and font size."""

    names = ("{stem}.ass",)

    def format_header(self, source: SourceInfo) -> str:
        return _ASS_HEADER.format(width=source.width, height=source.height)

    def format_cue(self, number: int, cue: Cue, rows: list[str]) -> str:
        times = (format_timestamp(time, decimals=2) for time in (cue.start, cue.end))
        start, end = (timestamp.removeprefix("0") for timestamp in times)
        left, top, right, bottom = cue.frame_box
        x, y = int((left + right) // 2), int((top + bottom) // 2)
        font_size = int(sum(line.height for line in cue.lines) // len(cue.lines))
        escaped_rows = [row.translate(_ESCAPES) for row in rows]
        text = r"\N".join(escaped_rows)
        tags = rf"\an5\pos({x},{y})\fs{font_size}"
        if cue.lines[0].is_vertical:  # It is written horizontally, so it would leave the frame.
            tags = rf"\fs{font_size}"
        return f"Dialogue: 0,{start},{end},Default,,0,0,0,,{{{tags}}}{text}\n"


def _warn_about_omissions(result: VideoResult, cues: list[Cue]) -> None:
    if result.tracks and not cues:
        emit_note(
            "none of its text looks like subtitles; give their position, if any, with --region"
        )
    if omitted := find_omitted_tracks(result, cues):
        first = omitted[0]
        emit_note(
            f"the subtitles leave out {len(omitted)} track(s) on their row as scene text, first "
            f'"{escape_controls(first.text)}" at {first.start:.1f} s; to include one, set its kind '
            "to subtitle in the JSON and export again, or give the row with --region"
        )
