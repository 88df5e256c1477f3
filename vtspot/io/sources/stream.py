"""Frames from standard input or a network stream. No other source opens a connection."""

import os
from collections.abc import Iterator
from itertools import chain, dropwhile
from time import monotonic
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from vtspot.errors import InputError, UsageError
from vtspot.structures import Frame, SourceInfo

from .demuxer import Demuxer
from .packet_buffer import PacketBuffer
from .source import FrameSource, check_size
from .video import VideoDecoder

STANDARD_INPUT = "-"
#: The protocols that each URL scheme needs. None includes ``file``, so a server's playlist cannot
#: name a local file.
PROTOCOLS = {
    "http": "http,https,tcp,tls,crypto",
    "https": "https,tcp,tls,crypto",
    "rtsp": "rtsp,rtp,tcp,udp",
    "rtsps": "rtsps,rtp,tcp,tls,udp",
    "rtmp": "rtmp,tcp",
    "rtmps": "rtmps,tcp,tls",
    "rtp": "rtp,udp",
    "tcp": "tcp",
    "udp": "udp",
}
#: Seconds without data after which a network stream has failed.
NETWORK_TIMEOUT = 10.0
#: Once a live frame has waited for the first of these times, in seconds, frames are dropped
#: until one has waited for less than the second.
MAX_FRAME_DELAY, TARGET_FRAME_DELAY = 0.2, 0.05
#: When decoding alone lags by this many seconds, packets are skipped up to a keyframe.
MAX_DECODER_DELAY = 1.0


def get_stream_name(location: str) -> str:
    """Return a name for messages, without the parts of a URL that may hold credentials.

    Raises:
        UsageError: If `location` is neither ``-`` nor a URL with a supported scheme.
    """
    if location == STANDARD_INPUT:
        return "stdin"
    scheme = location.partition("://")[0]
    if scheme not in PROTOCOLS:
        raise UsageError(f"unknown URL scheme {scheme!r}; choose from {', '.join(PROTOCOLS)}")
    try:
        authority = urlsplit(location).netloc
    except ValueError as error:
        raise UsageError(f"the {scheme} URL has an invalid host") from error
    if location.count("@") > authority.count("@"):
        # Either the password has an unescaped "/", or the "@" is a part of the path or query.
        return f"{scheme} stream"
    return f"{scheme}://{authority.rpartition('@')[2]}"


class StreamSource(FrameSource):
    """A video that can be read only once. Times count from the first packet received.

    Args:
        location: A URL, or ``-`` for standard input.
        drop_frames: Whether to drop frames while the consumer lags. By default they are dropped
            if the source is live, that is, if it delivers them no faster than real time.

    Attributes:
        name: Names the stream in messages.
        dropped_frame_count: The frames dropped so far.
    """

    def __init__(
        self,
        location: str,
        start: float | None = None,
        end: float | None = None,
        drop_frames: bool | None = None,
    ) -> None:
        super().__init__(SourceInfo(), start, end)
        self.name = get_stream_name(location)
        self.dropped_frame_count = 0
        self._container = _open_stream(location, self.name)
        self._decoder = _BufferedDecoder(self.name, drop_frames)
        frames = self._decoder.decode_frames([self._container])
        first_frame = next(frames, None)
        if first_frame is None:
            self._close()
            hint = "an MP4 in a pipe needs its index first (-movflags faststart)"
            is_mp4 = "mp4" in self._container.format.name
            raise InputError(self.name, hint if is_mp4 else "no frame can be decoded")
        self.info.height, self.info.width = first_frame.image.shape[:2]
        self._decoded_frames = chain([first_frame], frames)

    def stop(self) -> None:
        """End the frames as if the stream had ended. Any thread or signal handler may call it."""
        self._decoder.buffer.stop()

    def _read_frames(self) -> Iterator[Frame]:
        buffer, last_yield_time = self._decoder.buffer, monotonic()
        max_delay = MAX_FRAME_DELAY
        try:
            for frame in self._decoded_frames:
                is_late = buffer.get_delay() > max_delay
                if is_late and monotonic() - last_yield_time < MAX_DECODER_DELAY:
                    self.dropped_frame_count += 1
                    max_delay = TARGET_FRAME_DELAY
                    continue
                yield frame
                if is_late:  # Dropping decoded frames has not caught up.
                    self.dropped_frame_count += buffer.skip_to_keyframe()
                max_delay, last_yield_time = MAX_FRAME_DELAY, monotonic()
        finally:
            self._close()
            if damage := self._decoder.damage:
                self.damage = damage.replace("the file", "the stream")

    def _close(self) -> None:
        self.stop()
        # A container that is still being read must not be freed. The reader then releases it.
        if self._decoder.buffer.join(timeout=0.5):
            self._container.close()


class _BufferedDecoder(VideoDecoder):
    buffer: PacketBuffer

    def __init__(self, name: str, is_live: bool | None) -> None:
        super().__init__(name)
        self.is_live = is_live

    def read_packets(self, demuxer: Demuxer) -> Iterator[av.Packet]:
        codec = demuxer.stream.codec_context
        check_size(self.name, codec.width, codec.height)
        # A stream is joined at any packet, and can be decoded only from a keyframe.
        packets = dropwhile(lambda packet: not packet.is_keyframe, demuxer.read_packets())
        self.buffer = PacketBuffer(((p, demuxer.timeline.end) for p in packets), self.is_live)
        return iter(self.buffer)


def _open_stream(location: str, name: str) -> InputContainer:
    # FFmpeg's default of 5 s of analysis would delay the first frame.
    options = {"analyzeduration": "500000"}
    try:
        if location != STANDARD_INPUT:
            scheme = location.partition("://")[0]
            options["protocol_whitelist"] = PROTOCOLS[scheme]
            if scheme == "rtsp":
                options["rtsp_flags"] = "prefer_tcp"  # UDP loses packets under load.
            return av.open(location, container_options=options, timeout=NETWORK_TIMEOUT)
        if os.isatty(0):
            raise InputError(name, "it is a terminal; pipe a video into the command")
        return av.open("fd:", container_options=options | {"protocol_whitelist": "fd"})
    except av.ExitError as error:
        raise InputError(name, f"no video arrived within {NETWORK_TIMEOUT:g} s") from error
    except (av.InvalidDataError, av.EOFError) as error:
        raise InputError(name, "not a video, or its header is damaged") from error
    except av.FFmpegError as error:
        raise InputError(name, f"cannot be opened: {error.strerror}") from error
