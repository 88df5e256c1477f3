"""One piece of text, followed through a video."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

TRACK_KINDS = ("subtitle", "watermark", "ticker", "scene")


@dataclass(eq=False, slots=True)
class Span:
    """Consecutive frames over which a track stays as it is.

    Attributes:
        first, last: Frame indices from 0, both included.
        polygon: (K, 2) vertices.
        start, end: Seconds, from the first frame's start to the last one's end. Both are 0 in
            annotations, which have no times.
        text: What an annotation file gives for these frames, where it gives text per frame.
        ignored: The annotation marks the text as "don't care" in these frames.
    """

    first: int
    last: int
    polygon: np.ndarray
    start: float = 0.0
    end: float = 0.0
    text: str | None = None
    ignored: bool = False


@dataclass(eq=False)
class Track:
    """One text instance over time.

    Attributes:
        id: Unique within a video.
        text: One transcription for the whole track.
        score: Confidence in that transcription, from 0 to 1.
        spans: Geometry in frame order. There are gaps where the text was hidden.
        kind: One of :data:`TRACK_KINDS`.
        best_frame: The frame in which the text was clearest.
        ignored: The annotation gives the track no transcription, so spotting scores skip it.
        edited: A user entered `text`, so subtitles never replace it with a similar recognized one.
    """

    id: int
    text: str = ""
    score: float = 1.0
    spans: list[Span] = field(default_factory=list)
    kind: str = "scene"
    best_frame: int | None = None
    ignored: bool = False
    edited: bool = False

    @property
    def start(self) -> float:
        return self.spans[0].start

    @property
    def end(self) -> float:
        return self.spans[-1].end

    @property
    def best_span(self) -> Span:
        return self.at(self.best_frame or 0) or self.spans[0]

    @property
    def frame_count(self) -> int:
        return sum(span.last - span.first + 1 for span in self.spans)

    def extend(self, span: Span, tolerance: float = 0.0) -> None:
        """Add later frames. Text that moved no more than `tolerance` pixels keeps its span."""
        last = self.spans[-1] if self.spans else None
        if (
            last is not None
            and (last.last + 1, last.text, last.ignored) == (span.first, span.text, span.ignored)
            and last.polygon.shape == span.polygon.shape
            and np.abs(last.polygon - span.polygon).max() <= tolerance
        ):
            last.last, last.end = span.last, span.end
        else:
            self.spans.append(span)

    def at(self, frame: int) -> Span | None:
        """Return the span that holds a frame, if the text is visible then."""
        position = bisect_right(self.spans, frame, key=lambda span: span.first) - 1
        return (
            self.spans[position] if position >= 0 and frame <= self.spans[position].last else None
        )

    def frames(self) -> Iterator[tuple[int, Span]]:
        """Yield each frame index in which the text is visible, with its span."""
        return ((index, span) for span in self.spans for index in range(span.first, span.last + 1))
