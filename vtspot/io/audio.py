"""A video's audio, on the timeline of its frames."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av

from .sources.container import open_container
from .sources.scan import Segment

SAMPLE_RATE = 48_000
#: A smaller timestamp error, in samples, is rounding and not a gap or an overlap.
_MAX_JITTER = SAMPLE_RATE // 50


def read_audio(
    path: Path, segments: list[Segment], stream_index: int, start: float
) -> Iterator[av.AudioFrame]:
    """Yield the stereo samples from `start` seconds on. ``pts`` counts samples from `start`."""
    end_pts = 0
    for time, chunk in _decode_segments(path, segments, stream_index):
        pts = round((time - start) * SAMPLE_RATE)
        if end_pts and abs(pts - end_pts) < _MAX_JITTER:
            pts = end_pts
        if pts >= end_pts:
            chunk.pts, chunk.time_base = pts, Fraction(1, SAMPLE_RATE)
            end_pts = pts + chunk.samples
            yield chunk


def _decode_segments(
    path: Path, segments: list[Segment], stream_index: int
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Yield resampled chunks with their playback times."""
    expected_time = 0.0
    for segment in segments:
        if stream_index >= segment.audio_stream_count:
            continue
        input_format = None
        # Damaged audio ends there, and the video continues.
        with open_container(path, segment.byte_range) as container, suppress(av.FFmpegError):
            for decoded in _decode_stream(container, stream_index):
                if decoded.time is not None:
                    # Audio and video jump at different bytes. The nearest clock is the right one.
                    times = (decoded.time + offset for offset in segment.clock_offsets)
                    expected_time = min(times, key=lambda time: abs(time - expected_time))
                # Broadcasts switch between stereo and surround.
                decoded_format = (decoded.format.name, decoded.layout.name, decoded.rate)
                if decoded_format != input_format:
                    input_format = decoded_format
                    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE, frame_size=1024)
                decoded.pts = round(expected_time * decoded.rate)
                decoded.time_base = Fraction(1, decoded.rate)
                expected_time += decoded.samples / decoded.rate
                for chunk in resampler.resample(decoded):
                    yield chunk.time or 0.0, chunk


def _decode_stream(
    container: av.container.InputContainer, stream_index: int
) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams.audio[stream_index]):
        with suppress(av.InvalidDataError):  # A join cuts a packet short.
            yield from packet.decode()
