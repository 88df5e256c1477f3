"""Everything known about the text of one video: a model's result, or the ground truth."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from vtspot.registry import WRITERS

from .track import Span, Track


@dataclass
class SourceInfo:
    """The input that a result describes.

    Attributes:
        path: The video, image or directory; empty for arrays.
        width, height: Pixels of the upright frame; 0 where an annotation does not say.
        frame_count: One more than the index of the last frame that was read.
        duration: The end of that frame, in seconds.
        fingerprint: A digest of the input's content; empty where it is not known.
    """

    path: str = ""
    width: int = 0
    height: int = 0
    frame_count: int = 0
    duration: float = 0.0
    fingerprint: str = ""

    @property
    def stem(self) -> str:
        """What outputs are named after."""
        path = Path(self.path)
        return (path.name if path.is_dir() else path.stem) or "frames"


@dataclass(eq=False)
class VideoResult:
    """The tracks of one video, and how they were produced.

    Attributes:
        source: The video.
        tracks: Its text, in order of appearance.
        model: The name of the model that made the result; empty for annotations.
        settings: The options that shaped it, such as ``level`` and ``region``.
        complete: False when the video could not be decoded to its end.
        notes: What a reader should know, such as why there are no tracks or what was repaired.
    """

    source: SourceInfo
    tracks: list[Track] = field(default_factory=list)
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    complete: bool = True
    notes: list[str] = field(default_factory=list)

    def by_frame(self) -> dict[int, list[tuple[Track, Span]]]:
        """Return what is visible in each frame that has text."""
        frames = defaultdict(list)
        for track in self.tracks:
            for index, span in track.frames():
                frames[index].append((track, span))
        return dict(frames)

    def save(
        self, folder: str | PathLike, formats: Iterable[str] = ("json",), stem: str | None = None
    ) -> list[Path]:
        """Write the result into `folder` in each format, and return the files' paths."""
        return WRITERS.get("Outputs")(formats).save(self, Path(folder), stem or self.source.stem)
