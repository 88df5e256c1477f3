"""A pass over a video's packets, for what its header does not state or states wrongly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from pathlib import Path

import av

from vtspot.errors import InputError
from vtspot.io.files import get_file_version

from .container import open_container, open_file
from .demuxer import Demuxer, Picture
from .display import Orientation
from .source import check_size
from .transport_stream import find_segments

#: Keyframes are sampled at intervals of this ratio of their time, so their count grows slowly.
_SAMPLING_INTERVAL_RATIO = 0.05
#: A keyframe with this many times the bytes of any sampled one is sampled too.
_SAMPLING_SIZE_RATIO = 1.1
# A NAL unit follows a start code or a length, and ends before the next one.
_NAL_START, _NAL_PAYLOAD = rb"\0\0(?:\x01|\0.)", rb".*?(?=\0\0[\0\x01])"
#: The header of a keyframe that states its size: a sequence parameter set or its equivalent.
_SEQUENCE_HEADERS = {
    "h264": _NAL_START + rb"[\x27\x47\x67]" + _NAL_PAYLOAD,
    "hevc": _NAL_START + rb"\x42\x01" + _NAL_PAYLOAD,
    "mpeg2video": rb"\0\0\x01\xb3.{3}",
    "vp8": rb"\x9d\x01\x2a.{4}",
    "vp9": rb"\x49\x83\x42.{5}",
}
#: Bytes at the start of a keyframe that are searched for that header.
_HEADER_SEARCH_SIZE = 2048


@dataclass(frozen=True)
class Segment:
    """A part of a file that is opened as one container.

    Attributes:
        byte_range: None for the whole file.
        clock_offsets: The seconds to add to a timestamp to get its playback time, one value for
            each run of a continuous clock.
    """

    byte_range: range | None
    clock_offsets: list[float]
    audio_stream_count: int


@dataclass(frozen=True)
class VideoScan:
    """The result of :func:`scan_video`.

    Attributes:
        frame_size: The greatest width and height of the upright frames.
        duration: Seconds, with clock jumps removed.
        decoder_delay: The seconds by which frame times lag, in a format that has only
            decoding times.
    """

    segments: list[Segment]
    frame_size: tuple[int, int]
    duration: float
    decoder_delay: float


def scan_video(path: Path, end: float = inf) -> VideoScan:
    """Demux the video up to `end` seconds, and decode a sample of its keyframes."""
    open_file(path).close()
    return _scan_file_version(path, end, get_file_version(path))


@lru_cache(maxsize=1)  # Spotting and each writer open the same file.
def _scan_file_version(path: Path, end: float, version: tuple[int, ...]) -> VideoScan:
    segments: list[Segment] = []
    sizes: list[tuple[int, int]] = []
    errors: list[InputError] = []
    previous, decoder_delay = None, 0.0
    for byte_range in _find_byte_ranges(path):
        try:
            with open_container(path, byte_range) as container:
                demuxer = Demuxer(container, str(path), previous)
                codec = demuxer.stream.codec_context
                check_size(path, codec.width, codec.height)
                first_offset_index = len(demuxer.timeline.offsets) if previous else 0
                pictures = _sample_pictures(demuxer, end)
                if (first_picture := next(pictures, None)) is None:
                    raise InputError(path, "no frame can be decoded")
                orientation = Orientation.from_frame(first_picture.frame)
                sizes.append(orientation.rotate_size(first_picture.display_size))
                sizes += [orientation.rotate_size(picture.display_size) for picture in pictures]
                audio_stream_count = len(container.streams.audio)
        except InputError as error:
            errors.append(error)  # Part of a broadcast may have no video.
            continue
        previous, timeline = demuxer, demuxer.timeline
        offsets = [offset - timeline.origin for offset in timeline.offsets[first_offset_index:]]
        segments.append(Segment(byte_range, offsets, audio_stream_count))
        if demuxer.uses_dts:
            decoder_delay = first_picture.time or 0.0
        if timeline.end > end:
            break
    if previous is None:
        raise errors[0]
    widths, heights = zip(*sizes)
    return VideoScan(segments, (max(widths), max(heights)), previous.timeline.end, decoder_delay)


def _find_byte_ranges(path: Path) -> list[range | None]:
    with open_container(path) as container:
        if container.format.name != "mpegts":
            return [None]
    with open_file(path) as file:
        return [*find_segments(file)]


def _sample_pictures(demuxer: Demuxer, end: float) -> Iterator[Picture]:
    """Yield the first picture, and the keyframes that may have another size."""
    packets = demuxer.read_packets()
    if (first_picture := next(demuxer.decode_packets(packets), None)) is None:
        return
    yield first_picture
    sampled_time, sampled_size = 0.0, 0
    sampled_headers = {b""}
    for packet in packets:
        time = demuxer.timeline.end
        header = _find_sequence_header(packet, demuxer.stream.codec_context.codec.canonical_name)
        is_due = time > sampled_time * (1 + _SAMPLING_INTERVAL_RATIO) + 0.5
        is_larger = packet.size > sampled_size * _SAMPLING_SIZE_RATIO
        if (packet.is_keyframe and (is_due or is_larger)) or header not in sampled_headers:
            sampled_headers.add(header)
            sampled_time, sampled_size = time, max(sampled_size, packet.size)
            demuxer.stream.codec_context.flush_buffers()
            yield from demuxer.decode_packets([packet])
        if time > end:
            return


def _find_sequence_header(packet: av.Packet, codec_name: str) -> bytes:
    """Return the bytes of a keyframe that state its size, or b"" if it has none that are known."""
    if not packet.is_keyframe:
        return b""
    if packet.has_sidedata("new_extradata"):
        return bytes(packet.get_sidedata("new_extradata"))
    if pattern := _SEQUENCE_HEADERS.get(codec_name):
        match = re.search(pattern, memoryview(packet)[:_HEADER_SEARCH_SIZE], re.DOTALL)
        return match[0] if match else b""
    return b""
