"""The source with its tracks drawn on it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vtspot.io.formats.writer import Writer
from vtspot.registry import WRITERS
from vtspot.structures import Frame, Track, VideoResult

from .drawing import draw_tracks
from .footage import is_single_image, open_footage, write_footage


@WRITERS.register_module("overlay")
class OverlayWriter(Writer):
    """A video with the source's timing and audio, or an image where the source is one."""

    names = ("{stem}.overlay.mp4",)

    def get_name_templates(self, source: Path) -> tuple[str, ...]:
        return ("{stem}.overlay.png",) if is_single_image(source) else self.names

    def write(self, result: VideoResult, *paths: Path) -> None:
        footage = open_footage(result)
        write_footage(paths[0], _draw_frames(footage, result.tracks), footage)


def _draw_frames(frames: Iterable[Frame], tracks: list[Track]) -> Iterator[Frame]:
    pending = sorted(tracks, key=lambda track: -track.spans[0].first)
    active: list[Track] = []
    for frame in frames:
        while pending and pending[-1].spans[0].first <= frame.index:
            active.append(pending.pop())
        active = [track for track in active if track.spans[-1].last >= frame.index]
        visible = ((t.id, t.text, span.polygon) for t in active if (span := t.at(frame.index)))
        yield Frame(frame.index, frame.start, frame.end, draw_tracks(frame.image, visible))
