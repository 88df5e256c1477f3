"""Running a video spotter over a source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from vtspot.errors import InputError, UsageError
from vtspot.io.sources import FrameSource
from vtspot.structures import Frame, SourceInfo, Track, VideoResult
from vtspot.threads import get_thread_count

from .spotter import VideoSpotter

#: Called with the seconds done, and the seconds in all where that is known.
Progress = Callable[[float, float | None], None]
#: Frames that are decoded at a time while the spotter works on the ones before.
_PREFETCH_COUNT = 4


def stream_tracks(
    spotter: VideoSpotter,
    source: FrameSource,
    region: Sequence[int] | None = None,
    on_progress: Progress | None = None,
) -> Iterator[Track]:
    """Yield each track once it has ended. `region` is left, top, right, bottom in pixels."""
    box = None if region is None else clip_region(region, source.info)
    total = source.length and max(min(source.length, source.end) - source.start, 0)

    source_errors: list[BaseException] = []

    def read_source() -> Iterator[Frame]:
        """End the video at an error, so that the spotter still returns its open tracks."""
        has_frames = False
        try:
            for frame in source:
                has_frames = True
                yield frame
        except (Exception, KeyboardInterrupt) as error:
            if not has_frames:
                raise
            source_errors.append(error)

    def generate_frames() -> Iterator[Frame]:
        for frame in _prefetch_frames(read_source()) if source.info.path else read_source():
            yield frame if box is None else frame.crop_region(*box)
            if on_progress is not None:
                on_progress(frame.end - source.start, total)

    corner = np.array(box[:2] if box else (0, 0), np.float32)
    for track in spotter(generate_frames()):
        for span in track.spans:
            span.polygon = span.polygon + corner
        yield track
    if source_errors:
        raise source_errors[0]


def spot_video(
    spotter: VideoSpotter,
    source: FrameSource,
    region: Sequence[int] | None = None,
    on_progress: Progress | None = None,
) -> VideoResult:
    """Return all tracks, numbered in order of appearance."""
    tracks = sorted(stream_tracks(spotter, source, region, on_progress), key=_get_appearance_order)
    for number, track in enumerate(tracks, 1):
        track.id = number
    notes = spotter.get_notes() or ([] if tracks else ["no text was detected"])
    if region is not None and not tracks:
        notes = [f"in the region, {note}" for note in notes]
    damage = [f"incomplete: {source.damage}"] if source.damage else []
    return VideoResult(source.info, tracks, complete=not damage, notes=damage + notes)


def _get_appearance_order(track: Track) -> tuple[float, ...]:
    first = track.spans[0]
    return first.first, *first.polygon.mean(axis=0)[::-1]


def clip_region(region: Sequence[int], info: SourceInfo) -> tuple[int, ...]:
    if len(region) != 4:
        raise UsageError(f"a region is left, top, right and bottom, not {region}")
    size = (info.width, info.height)
    left, top, right, bottom = np.clip(np.round(region), 0, size * 2).astype(int).tolist()
    if right <= left or bottom <= top:
        cause = f"the region holds none of its {size[0]}x{size[1]} frame"
        raise InputError(info.path or "array", cause)
    return left, top, right, bottom


def _prefetch_frames(source: Iterable[Frame]) -> Iterator[Frame]:
    frames = iter(source)
    if get_thread_count() == 1:
        yield from frames
        return
    with ThreadPoolExecutor(1) as decoder:
        pending = decoder.submit(list, islice(frames, _PREFETCH_COUNT))
        while ready := pending.result():
            pending = decoder.submit(list, islice(frames, _PREFETCH_COUNT))
            yield from ready
