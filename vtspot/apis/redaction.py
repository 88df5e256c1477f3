"""Redacting a video: spot its text, cover the selected tracks, and scan the output again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path

from vtspot.errors import InputError, UsageError
from vtspot.io.fingerprint import compute_fingerprint
from vtspot.io.formats.guarded import GuardedOutputs
from vtspot.io.formats.writer import Writer
from vtspot.io.sources import open_source
from vtspot.structures import Frame, SourceInfo, Track, VideoResult
from vtspot.tracking import TrackingSpotter, VideoSpotter
from vtspot.visualization.footage import is_single_image, write_footage
from vtspot.visualization.redaction import MaskOptions, Selection, redact_frames
from vtspot.visualization.redaction.selection import (
    find_fragments,
    is_false_positive,
    is_recognized,
)
from vtspot.visualization.redaction.trajectory import Trajectory, TrajectoryIndex

from .inferencer import VideoTextInferencer

#: Recall matters more than speed here, so the default tracker checks every frame for new text.
SCHEDULE_OVERRIDES = {
    "scheduler": {"type": "FlashScheduler"},
    "shortest": 0.1,
    "longest_interval": 1.0,
}
#: The output is written at most this often, each time covering what the last scan found.
MAX_PASS_COUNT = 3

#: Called with the stage's name, the seconds done, and the seconds in all where that is known.
type StageProgress = Callable[[str, float, float | None], None]


@dataclass
class RedactionReport:
    """The outputs of a redaction, and the result of scanning them.

    Attributes:
        paths: The files written, with the redacted video or image first.
        covered: The covered tracks, with their private text.
        readable: The tracks that can still be read in the output.
        leaks: Those of `readable` that should have been covered.
        complete: False if a part of the source could not be decoded, and is not in the output.
        notes: What the user should know about the source.
    """

    paths: list[Path] = field(default_factory=list)
    covered: list[Track] = field(default_factory=list)
    readable: list[Track] = field(default_factory=list)
    leaks: list[Track] = field(default_factory=list)
    complete: bool = True
    notes: list[str] = field(default_factory=list)


def redact_video(
    source: str | PathLike,
    output_directory: str | PathLike,
    selection: Selection | None = None,
    mask_options: MaskOptions | None = None,
    inferencer: VideoTextInferencer | None = None,
    result: VideoResult | None = None,
    save_result: bool = False,
    redo: bool = False,
    on_progress: StageProgress | None = None,
) -> RedactionReport:
    """Write ``<stem>.redacted.mp4``, or ``.png`` for an image, with the selected text covered.

    Args:
        selection: By default, all text.
        result: A stored, perhaps corrected, result of `source`. Its tracks are selected from,
            instead of the recognized text that is spotted now.
        save_result: Also write the covered tracks, with their text, as ``<stem>.redacted.json``.
        redo: Replace files that are not this source's unchanged outputs.
    """
    source, output_directory = Path(source).absolute(), Path(output_directory)
    source_info = open_source(source).info
    source_info.fingerprint = compute_fingerprint(source)
    if result is not None and not _is_same_video(result.source, source_info):
        raise InputError(source, f"the result is of another video, {result.source.path}")
    redactor = _Redactor(selection or Selection(), mask_options or MaskOptions(), on_progress)
    outputs = GuardedOutputs(["json"] if save_result else [], redo)
    outputs.writers = {"redacted": redactor, **outputs.writers}
    stem = f"{source_info.stem}.redacted"
    outputs.check_replacements(VideoResult(source_info), output_directory, stem)
    covered = redactor.select_tracks(source, inferencer or VideoTextInferencer(), result)
    paths = outputs.save(covered, output_directory, stem)
    if not covered.tracks:
        covered.notes.append("nothing was covered, as no text matches the selection")
    scan = redactor.readable, redactor.leaks
    return RedactionReport(paths, covered.tracks, *scan, covered.complete, covered.notes)


def _is_same_video(stored: SourceInfo, actual: SourceInfo) -> bool:
    """Results of earlier releases have no fingerprint, and are compared by frame size."""
    has_same_size = (stored.width, stored.height) == (actual.width, actual.height)
    return has_same_size and actual.fingerprint.startswith(stored.fingerprint)


class _RecordingSpotter(VideoSpotter):
    """Passes on the recognized tracks. It keeps the others, and every text that a track has had."""

    def __init__(self, spotter: VideoSpotter) -> None:
        self.spotter = spotter
        self.reset()

    def reset(self) -> None:
        self.spotter.reset()
        self.unrecognized: list[Track] = []
        self.alternative_texts: dict[Track, set[str]] = {}
        self._texts_by_id: dict[int, set[str]] = defaultdict(set)

    def update(self, frame: Frame) -> list[Track]:
        finished = self.spotter.update(frame)
        for track in self.spotter.get_active_tracks():
            self._texts_by_id[track.id].add(track.text)
        return self._record_tracks(finished)

    def finish(self) -> list[Track]:
        return self._record_tracks(self.spotter.finish())

    def _record_tracks(self, tracks: list[Track]) -> list[Track]:
        for track in tracks:
            self.alternative_texts[track] = self._texts_by_id.pop(track.id, set())
        self.unrecognized += [track for track in tracks if not is_recognized(track)]
        return list(filter(is_recognized, tracks))


class _Redactor(Writer):
    """Writes a source with a result's tracks covered, and adds those that a scan still finds.

    As a writer it works on a temporary file, so no output exists before its scan has ended.
    """

    names = ("{stem}.mp4",)

    def __init__(
        self, selection: Selection, mask_options: MaskOptions, on_progress: StageProgress | None
    ) -> None:
        self.selection, self.mask_options = selection, mask_options
        self.on_progress = on_progress or (lambda stage, done, total: None)
        self.readable: list[Track] = []
        self.leaks: list[Track] = []

    def get_name_templates(self, source: Path) -> tuple[str, ...]:
        return ("{stem}.png",) if is_single_image(source) else self.names

    def select_tracks(
        self, source: Path, inferencer: VideoTextInferencer, reference: VideoResult | None
    ) -> VideoResult:
        """Spot `source`, and return a result that holds the tracks to cover."""
        selection, report_progress = self.selection, partial(self.on_progress, "Spotting")
        if reference is None and selection.track_ids:
            reference = inferencer(source, on_progress=report_progress)
        if reference and (unknown := set(selection.track_ids) - {t.id for t in reference.tracks}):
            raise UsageError(f"track_ids has {min(unknown)}, but the result has no such track")
        self._scanner, detector = inferencer, copy(inferencer)
        if isinstance(inferencer.spotter, TrackingSpotter):
            self._scanner = inferencer.replace_tracking(SCHEDULE_OVERRIDES)
            detector = self._scanner.replace_tracking({"min_score": 0.0})
        detector.spotter = recorder = _RecordingSpotter(detector.spotter)
        spotted = detector(source, on_progress=report_progress)
        frame_size = spotted.source.width, spotted.source.height
        unrecognized = [t for t in recorder.unrecognized if not is_false_positive(t, frame_size)]
        detected = spotted.tracks + unrecognized
        if reference is None:
            candidates = detected if selection.patterns else spotted.tracks
        else:
            candidates = reference.tracks
        selected = [
            track
            for track in candidates
            if selection.matches(track, recorder.alternative_texts.get(track, ()))
        ]
        covered = dict.fromkeys([*selected, *filter(selection.covers_unrecognized, unrecognized)])
        self._fragments = [t for t in find_fragments(selected, detected) if t not in covered]
        kept = [track for track in candidates if track not in covered]
        self._kept, self._selected = TrajectoryIndex(kept), selected
        notes = [] if spotted.complete else spotted.notes[:1]
        return replace(spotted, tracks=_renumber_tracks(covered), notes=notes)

    def write(self, result: VideoResult, *paths: Path) -> None:
        for _ in range(MAX_PASS_COUNT):
            result.tracks = _renumber_tracks([*result.tracks, *self.leaks])
            footage = open_source(result.source.path)
            frames = self._report_frames(footage, result.source.duration)
            first_frame = next(frames)
            tracks = result.tracks + self._fragments
            frames = redact_frames(chain([first_frame], frames), tracks, self.mask_options)
            write_footage(paths[0], frames, footage, keep_all_audio=True)
            scan = self._scanner(paths[0], on_progress=partial(self.on_progress, "Checking"))
            self.readable = [_shift_track(track, first_frame.start) for track in scan.tracks]
            self.leaks = self._find_leaks(self.readable)
            if not self.leaks:
                break

    def _report_frames(self, frames: Iterable[Frame], duration: float) -> Iterator[Frame]:
        for frame in frames:
            yield frame
            self.on_progress("Covering", frame.end, duration)

    def _find_leaks(self, readable: Sequence[Track]) -> list[Track]:
        """Return the tracks that continue a selected one, or that the selection would match."""
        selection, fragments = self.selection, find_fragments(self._selected, readable)

        def is_leak(track: Track) -> bool:
            if track in fragments:
                return True
            if selection.track_ids or not selection.matches(track):
                return False
            # Kinds depend on the other text, so text that was kept may now have another kind.
            return not (selection.kinds and any(self._kept.find_linked(Trajectory(track))))

        return list(filter(is_leak, readable))


def _renumber_tracks(tracks: Iterable[Track]) -> list[Track]:
    ordered = sorted(tracks, key=lambda track: track.start)
    return [replace(track, id=number) for number, track in enumerate(ordered, 1)]


def _shift_track(track: Track, seconds: float) -> Track:
    """Convert from the output's clock, which starts at its first frame, to the source's."""
    spans = [replace(s, start=s.start + seconds, end=s.end + seconds) for s in track.spans]
    return replace(track, spans=spans)
