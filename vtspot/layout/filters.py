"""Selecting tracks by score, size, duration and kind."""

from dataclasses import asdict, dataclass, replace

from vtspot.geometry.polygons import get_thickness
from vtspot.structures import Track, VideoResult

#: Stored times are rounded to microseconds.
_TIME_TOLERANCE = 1e-5


@dataclass(frozen=True)
class ResultFilter:
    """Keeps the tracks that pass every limit.

    Attributes:
        min_score: The least confidence, from 0 to 1.
        min_height: The least character height in pixels, at the track's largest.
        min_duration: The least seconds for which the text is visible.
        kinds: The kinds to keep. Empty keeps all.
    """

    min_score: float = 0.0
    min_height: float = 0.0
    min_duration: float = 0.0
    kinds: tuple[str, ...] = ()

    def accepts(self, track: Track) -> bool:
        duration = sum(span.end - span.start for span in track.spans)
        return (
            track.score >= self.min_score
            and duration >= self.min_duration - _TIME_TOLERANCE
            and (not self.kinds or track.kind in self.kinds)
            and any(get_thickness(span.polygon) >= self.min_height for span in track.spans)
        )

    def apply(self, result: VideoResult) -> VideoResult:
        """Return the result with the accepted tracks, which keep their ids."""
        if self == ResultFilter():
            return result
        tracks = list(filter(self.accepts, result.tracks))
        notes = result.notes.copy()
        if result.tracks and not tracks:
            notes.append(f"the filters removed all {len(result.tracks)} tracks")
        settings = {**result.settings, "filter": asdict(self)}
        return replace(result, tracks=tracks, settings=settings, notes=notes)
