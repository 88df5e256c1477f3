"""Frames from a video file or GIF."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from vtspot.structures import Frame, SourceInfo

from .color import ColorConverter
from .container import open_container
from .deinterlace import deinterlace
from .demuxer import Demuxer, Picture
from .display import Orientation, fit_to_canvas
from .scan import scan_video
from .source import TIME_TOLERANCE, FrameSource, check_size

#: Seconds by which a packet can precede an earlier-shown one in decoding order.
_MAX_REORDER_SECONDS = 1.0


class VideoSource(FrameSource):
    """A video file. Times count from its start, as a player's do."""

    def __init__(self, path: Path, start: float | None, end: float | None) -> None:
        super().__init__(SourceInfo(str(path)), start, end)
        self.scan = scan_video(path, self.end)
        check_size(path, *self.scan.frame_size)
        self.info.width, self.info.height = self.scan.frame_size
        self.length = self.scan.duration or None

    def _read_frames(self) -> Iterator[Frame]:
        scan = self.scan
        decoder = VideoDecoder(self.info.path, scan.frame_size, self.start, scan.decoder_delay)
        for frame in decoder.decode_frames(self._open_segments()):
            self.damage = decoder.damage
            yield frame
        self.damage = decoder.damage

    def _open_segments(self) -> Iterator[InputContainer]:
        for segment in self.scan.segments:
            with open_container(self.info.path, segment.byte_range) as container:
                yield container


class VideoDecoder:
    """Turns open containers into upright, progressive SDR frames on one timeline. It never seeks.

    Args:
        name: Names the input in error messages.
        frame_size: The width and height of every frame; by default those of the first.
        start: Seconds. Earlier frames may be skipped without decoding.
        decoder_delay: Seconds to subtract from every frame's time.
    """

    def __init__(
        self,
        name: str,
        frame_size: tuple[int, int] | None = None,
        start: float = 0.0,
        decoder_delay: float = 0.0,
    ) -> None:
        self.name = name
        self.frame_size = frame_size
        self.start = start
        self.decoder_delay = decoder_delay
        self._demuxers: list[Demuxer] = []
        self._skipped_times: list[float] = []

    @property
    def damage(self) -> str | None:
        """Why frames are missing so far, if any are."""
        return next((demuxer.damage for demuxer in self._demuxers if demuxer.damage), None)

    def decode_frames(self, containers: Iterable[InputContainer]) -> Iterator[Frame]:
        """Yield the frames of `containers`, which are consecutive segments of one input."""
        frame = None
        for picture, orientation in self._decode_pictures(containers):
            time = None if picture.time is None else picture.time - self.decoder_delay
            if frame is None:
                time = max(time or 0.0, 0.0)
                index = sum(skipped < time - TIME_TOLERANCE for skipped in self._skipped_times)
            else:
                if time is None or time <= frame.start:
                    time = frame.end
                frame.end, index = time, frame.index + 1
                yield frame
            frame = self._build_frame(index, time, picture, orientation)
        if frame is not None:
            yield frame

    def read_packets(self, demuxer: Demuxer) -> Iterator[av.Packet]:
        """Return the packets to decode. A live source overrides this to buffer them."""
        return demuxer.read_packets()

    def _decode_pictures(
        self, containers: Iterable[InputContainer]
    ) -> Iterator[tuple[Picture, Orientation]]:
        demuxer = None
        for container in containers:
            demuxer = Demuxer(container, self.name, previous=demuxer)
            demuxer.enable_threads()
            self._demuxers.append(demuxer)
            packets = self.read_packets(demuxer)
            # A broadcast starts with undecodable packets, so only decoding gives frame indices.
            if self.start and not demuxer.may_jump:
                packets = self._skip_to_start(demuxer, packets)
            orientation = None
            for picture in deinterlace(demuxer.decode_packets(packets)):
                orientation = orientation or Orientation.from_frame(picture.frame)
                yield picture, orientation

    def _skip_to_start(self, demuxer: Demuxer, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Drop the packets before the last keyframe up to `start`, and record their times."""
        kept_packets: list[av.Packet] = []
        for packet in packets:
            time = demuxer.get_time(packet)
            if time is not None and time <= self.start and packet.is_keyframe:
                kept_packets.clear()
            kept_packets.append(packet)
            if time is not None and not packet.is_discard:
                self._skipped_times.append(time)
            if time is None or time > self.start + _MAX_REORDER_SECONDS:
                break
        return chain(kept_packets, packets)

    def _build_frame(
        self, index: int, time: float, picture: Picture, orientation: Orientation
    ) -> Frame:
        width, height = orientation.rotate_size(picture.display_size)
        self.frame_size = frame_size = self.frame_size or (width, height)
        chroma_size = ((frame_size[0] + 1) // 2, (frame_size[1] + 1) // 2)
        converter = ColorConverter(picture.frame)

        def fit_pixels(pixels: np.ndarray, size: tuple[int, int], padding: int = 0) -> np.ndarray:
            return fit_to_canvas(orientation.apply(pixels), width / height, size, padding)

        def get_image() -> np.ndarray:
            return fit_pixels(converter.to_bgr(), frame_size)

        def get_planes() -> list[np.ndarray]:
            luma, *chroma = converter.to_planes()
            return [
                fit_pixels(luma, frame_size),
                *(fit_pixels(c, chroma_size, 128) for c in chroma),
            ]

        return Frame(index, time, time + picture.duration, get_image, get_planes)
