"""The data of a track that has not ended."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from vtspot.geometry.polygons import get_sides, get_thickness
from vtspot.ocr import RecognitionResult
from vtspot.structures import Span

from .motion import MotionState
from .pyramid import Timestamp

#: Text that is nearer to the frame's border than this fraction of its height may be truncated.
BORDER_MARGIN = 0.7


def measure_border_margin(polygon: np.ndarray, frame_size: tuple[int, int]) -> float:
    """Return the distance from a text's ends to the frame's border, in text heights."""
    top, bottom = get_sides(polygon)
    ends = (top + bottom)[[0, -1]] / 2
    axis = np.abs(ends[1] - ends[0]).argmax()
    distance = min(ends[:, axis].min(), frame_size[axis] - ends[:, axis].max())
    return float(distance / max(get_thickness(polygon), 1))


class TrackState(Enum):
    """Tentative text is visible, but not yet recognized with high confidence."""

    TENTATIVE = auto()
    CONFIRMED = auto()
    LOST = auto()


class AppearanceChange(NamedTuple):
    """An abrupt change in a text's pixels, and the first frame that shows it."""

    magnitude: float
    timestamp: Timestamp


@dataclass(frozen=True, eq=False)
class Observation:
    """One recognition of a tracklet. It stands for the frames from `onset` to the next one's.

    Attributes:
        id: Unique within a video. A track has the id of its first observation.
        timestamp: The frame that was recognized.
        detection_score: 0 where the tracklet's own polygon was recognized with no detection.
        change: The magnitude of the abrupt appearance change at `onset`, or 0.
        is_truncated: Whether the text touches the frame's border, which may hide a part of it.
        quality: See :class:`MotionState`.
    """

    id: int
    recognition: RecognitionResult
    polygon: np.ndarray
    timestamp: Timestamp
    onset: Timestamp
    detection_score: float = 1.0
    change: float = 0.0
    is_truncated: bool = False
    quality: float = 0.0


@dataclass(frozen=True)
class Transcription:
    """One text, and the consecutive observations that show it."""

    text: str
    score: float
    observations: tuple[Observation, ...]

    @property
    def id(self) -> int:
        return self.observations[0].id

    @property
    def onset(self) -> Timestamp:
        return self.observations[0].onset


@dataclass(eq=False)
class Tracklet:
    """A text position that is followed through frames. It may show several texts in turn.

    Attributes:
        id: Unique within a video.
        motion: Its state in the current frame.
        spans: Its polygons in the frames before, as far as they have not been reported.
        transcriptions: Its texts that have not been reported, the current one last.
        change: The largest appearance change since the last query, if any.
        query_time: When an inference pass last covered it, in seconds.
        query_count: How many passes have covered its current text.
        embedding: That of its last detection, from a spotter that has them.
    """

    id: int
    motion: MotionState
    state: TrackState = TrackState.TENTATIVE
    spans: list[Span] = field(default_factory=list)
    transcriptions: list[Transcription] = field(default_factory=list)
    change: AppearanceChange | None = None
    query_time: float = 0.0
    query_count: int = 0
    embedding: np.ndarray | None = None

    @property
    def polygon(self) -> np.ndarray:
        return self.motion.polygon

    @property
    def transcription(self) -> Transcription:
        return self.transcriptions[-1]

    @property
    def observations(self) -> list[Observation]:
        return [each for text in self.transcriptions for each in text.observations]

    @property
    def last_visible_time(self) -> float:
        observed = self.transcription.observations[-1].timestamp.end
        return max(observed, self.spans[-1].end) if self.spans else observed
