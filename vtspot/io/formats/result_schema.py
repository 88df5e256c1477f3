"""The schema of the result JSON. Every reader validates against it."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from vtspot.structures import TRACK_KINDS

FORMAT_VERSION = 1
#: 30 days. The bounds also reject NaN and infinity.
MAX_SECONDS = 30 * 24 * 3600
#: A week at 60 frames per second.
MAX_FRAME_COUNT = 7 * 24 * 3600 * 60

Seconds = Annotated[float, Meta(ge=0, le=MAX_SECONDS)]
FrameIndex = Annotated[int, Meta(ge=0, le=MAX_FRAME_COUNT)]
PixelCount = Annotated[int, Meta(ge=0, le=10**6)]
FiniteFloat = Annotated[float, Meta(ge=-1e9, le=1e9)]


class SourceRecord(Struct):
    """The fields of :class:`SourceInfo` that are stored under ``source``."""

    path: Annotated[str, Meta(pattern=r"^[^\x00]*$")] = ""
    width: PixelCount = 0
    height: PixelCount = 0
    frame_count: FrameIndex = 0
    duration: Seconds = 0.0


class SettingsRecord(Struct):
    """The keys of ``settings`` that writers use. Other keys are kept without validation."""

    start: float | None = None
    end: float | None = None
    region: tuple[float, float, float, float] | None = None


class SpanRecord(Struct):
    """A stored :class:`Span`."""

    first: FrameIndex
    last: FrameIndex
    start: Seconds
    end: Seconds
    polygon: Annotated[list[tuple[FiniteFloat, FiniteFloat]], Meta(min_length=3)]
    text: str | None = None
    ignored: bool = False

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise ValueError(f"last={self.last} is before first={self.first}")
        _check_time_order(self.start, self.end)


class TrackHeader(Struct, kw_only=True, gc=False):
    """A stored :class:`Track` without its geometry. None marks a field that the file omits."""

    text: str
    id: int | None = None
    score: FiniteFloat = 1.0
    start: Seconds | None = None
    end: Seconds | None = None
    kind: str | None = None
    best_frame: FrameIndex | None = None
    ignored: bool = False
    edited: bool = False

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in TRACK_KINDS:
            if self.kind.strip().lower() not in TRACK_KINDS:
                raise ValueError(f"kind={self.kind!r} is not one of {', '.join(TRACK_KINDS)}")
            self.kind = self.kind.strip().lower()
        if self.start is not None and self.end is not None:
            _check_time_order(self.start, self.end)


class TrackRecord(TrackHeader, kw_only=True, gc=True):
    """A stored :class:`Track`."""

    spans: list[SpanRecord] = field(default_factory=list)


class ResultRecord[TrackType](Struct):
    """A stored :class:`VideoResult`. `TrackType` selects how much of each track is decoded."""

    format_version: int
    source: SourceRecord
    tracks: list[TrackType]
    source_fingerprint: str = ""
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    complete: bool = True
    notes: list[str] = field(default_factory=list)


def _check_time_order(start: float, end: float) -> None:
    if end < start:
        raise ValueError(f"end={end:g} is before start={start:g}")
