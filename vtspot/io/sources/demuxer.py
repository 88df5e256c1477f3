"""The video packets and decoded pictures of one open container."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import av
from av.container import InputContainer

from vtspot.structures import DEFAULT_FRAME_RATE
from vtspot.threads import get_thread_count

from .container import select_video_stream
from .timeline import Timeline

# Formats whose header states the true duration. FFmpeg estimates that of the others.
_FORMATS_WITH_DURATION = ("mov", "matroska", "avi", "flv")
_MAX_DECODER_THREADS = 8
#: A shorter gap between timestamps is not evidence of lost data.
_MAX_MISSING_SECONDS = 0.25
#: FFmpeg flags a packet up to this many packets before a continuity error.
_PARSER_DELAY = 2


class Picture(NamedTuple):
    """A decoded frame, before any conversion.

    Attributes:
        time: Seconds on the timeline, or None if the frame has no timestamp.
        duration: The stored duration in seconds, or else that of the nominal frame rate.
        display_size: Width and height with square pixels, before rotation.
    """

    frame: av.VideoFrame
    time: float | None
    duration: float
    display_size: tuple[int, int]


class Demuxer:
    """Reads the video stream that a player would show.

    Args:
        name: Names the input in error messages.
        previous: The demuxer of the input's previous segment, which this one continues.

    Attributes:
        may_jump: The format allows timestamp discontinuities, as MPEG-TS and PS do.
        uses_dts: The format has no presentation times. In AVI, FFmpeg guesses them out of order,
            so decoding times are used instead.
        damage: Why frames are missing, if any are.
    """

    def __init__(
        self, container: InputContainer, name: str, previous: Demuxer | None = None
    ) -> None:
        self.container = container
        self.stream = select_video_stream(container, name, previous.stream_id if previous else None)
        self.stream_id: int = self.stream.id
        self.may_jump = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self.uses_dts = container.format.name == "avi"
        self.damage: str | None = None
        self.timeline: Timeline = Timeline((container.start_time or 0) / av.time_base)
        if previous:
            self.timeline = previous.timeline
            self.timeline.restart()
        self._frame_duration = 1 / float(self.stream.guessed_rate or DEFAULT_FRAME_RATE)
        self._corrupt_packet_age: int | None = None
        self._display_sizes: dict[tuple[int, int], tuple[int, int]] = {}

    def enable_threads(self) -> None:
        """Decode on several threads. Call this before the first packet is decoded."""
        self.stream.codec_context.thread_type = "AUTO"
        self.stream.codec_context.thread_count = min(get_thread_count(), _MAX_DECODER_THREADS)

    def get_time(self, item: av.Packet | av.VideoFrame) -> float | None:
        """Return the presentation time in seconds from the start of playback."""
        timestamp = item.dts if self.uses_dts else item.pts
        if timestamp is None or item.time_base is None:
            return None
        return float(timestamp * item.time_base) - self.timeline.origin

    def read_packets(self) -> Iterator[av.Packet]:
        """Yield the video packets with continuous timestamps, and record any damage."""
        end = 0.0  # Of all streams, as the declared duration is.
        try:
            for packet in self.container.demux():
                if not packet.size:
                    continue
                is_video = packet.stream is self.stream
                previous_end = self.timeline.end
                if is_video:
                    self.timeline.shift_packet(packet, self._frame_duration, self.may_jump)
                if (time := self.get_time(packet)) is not None:
                    end = max(end, time + float((packet.duration or 0) * packet.time_base))
                if is_video:
                    self._check_corruption(packet, previous_end)
                    yield packet
        except av.FFmpegError:
            self.damage = f"the file is damaged after {self.timeline.end:.1f} s"
        if self._corrupt_packet_age is not None:
            self._report_damage(f"the file is damaged at {self.timeline.end:.1f} s")
        self._check_truncation(end)

    def decode_packets(self, packets: Iterable[av.Packet]) -> Iterator[Picture]:
        """Yield the pictures of `packets` in presentation order, and flush the decoder."""
        flush_packet = av.Packet()
        flush_packet.time_base = self.stream.time_base
        for packet in chain(packets, [flush_packet]):
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                self._report_damage("some frames cannot be decoded")
                continue
            for frame in frames:
                duration = float((frame.duration or 0) * self.stream.time_base)
                duration = duration or self._frame_duration
                yield Picture(frame, self.get_time(frame), duration, self._get_display_size(frame))

    def _get_display_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        size = (frame.width, frame.height)
        if size not in self._display_sizes:
            # The container's aspect ratio describes the first size only.
            owner = self.stream.codec_context if self._display_sizes else self.stream
            aspect_ratio = float(owner.sample_aspect_ratio or 1)
            # Encoders write ratios such as 1920:1921 when they round a size.
            if abs(aspect_ratio - 1) < 0.005:
                aspect_ratio = 1
            self._display_sizes[size] = (round(frame.width * aspect_ratio), frame.height)
        return self._display_sizes[size]

    def _check_corruption(self, packet: av.Packet, previous_end: float) -> None:
        """Report a corrupt packet, unless a keyframe follows it with no gap in time.

        That is how joined recordings look, whose continuity counters restart. Nothing is lost.
        """
        if self._corrupt_packet_age is not None:
            self._corrupt_packet_age += 1
            if packet.is_keyframe and self.timeline.end - previous_end < _MAX_MISSING_SECONDS:
                self._corrupt_packet_age = None
            elif self._corrupt_packet_age >= _PARSER_DELAY:
                self._report_damage(f"the file is damaged at {previous_end:.1f} s")
        if packet.is_corrupt and self._corrupt_packet_age is None:
            self._corrupt_packet_age = 0

    def _check_truncation(self, end: float) -> None:
        if not self.container.format.name.startswith(_FORMATS_WITH_DURATION):
            return
        duration = (self.container.duration or 0) / av.time_base
        if self.uses_dts:
            duration = float(self.stream.frames * (self.stream.time_base or 0))
        # Some headers count from 0 rather than from the first packet.
        missing_seconds = duration - end - max(self.timeline.origin, 0)
        if missing_seconds > max(_MAX_MISSING_SECONDS, 2 * self._frame_duration):
            self.damage = f"the file is cut short, at {end:.1f} s of {duration:.1f} s"

    def _report_damage(self, cause: str) -> None:
        self.damage = self.damage or cause
