"""Writing frames as an MP4 that plays everywhere, with their timestamps and the source's audio."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any

import av
import cv2

from vtspot.structures import Frame

from .audio import SAMPLE_RATE, read_audio
from .sources.scan import scan_video

TIME_BASE = Fraction(1, 90_000)
#: The matrix that frames are converted with. Without the tag, players assume BT.709 for HD.
BT601 = 6


def write_video(
    path: Path,
    frames: Iterable[Frame],
    audio_source: Path | None = None,
    keep_all_audio: bool = False,
) -> None:
    """Write one or more frames as H.264. The file's clock starts at the first of them.

    Args:
        audio_source: The video that the frames come from. Its first audio stream is encoded as
            stereo AAC, which every browser plays.
        keep_all_audio: Encode every audio stream, including its samples after the last frame.
    """
    frames = iter(frames)
    first_frame = next(frames)
    try:
        with path.open("wb") as file, av.open(file, "w", format="mp4") as output:
            video_encoder = _VideoEncoder(output, first_frame)
            audio_encoders = []
            if audio_source:
                segments = scan_video(audio_source).segments
                stream_count = max(segment.audio_stream_count for segment in segments)
                for index in range(stream_count if keep_all_audio else min(stream_count, 1)):
                    chunks = read_audio(audio_source, segments, index, first_frame.start)
                    audio_encoders.append(_AudioEncoder(output, chunks))
            for frame in chain([first_frame], frames):
                video_encoder.add_frame(frame)
                for audio_encoder in audio_encoders:
                    audio_encoder.encode_until(frame.end - first_frame.start)
            video_encoder.flush()
            for audio_encoder in audio_encoders:
                if keep_all_audio:
                    audio_encoder.encode_until(inf)
                audio_encoder.flush()
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


class _VideoEncoder:
    def __init__(self, output: Any, first_frame: Frame) -> None:
        self.output, self.origin = output, first_frame.start
        self.durations: dict[int, int] = {}
        # The rate only guides the encoder: every frame has its own timestamp.
        rate = max(1, round(1 / max(first_frame.end - first_frame.start, 1 / 240)))
        options = {"preset": "veryfast", "crf": "20", "bf": "0"}
        self.stream = output.add_stream("libx264", rate, options)
        codec = self.stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in first_frame.image.shape[:2])
        codec.pix_fmt, codec.colorspace, codec.time_base = "yuv420p", BT601, TIME_BASE
        codec.thread_count = 4  # The output bytes depend on it, and must not depend on the CPU.
        self.last_pts = -1

    def add_frame(self, frame: Frame) -> None:
        height, width = frame.image.shape[:2]
        padded = cv2.copyMakeBorder(frame.image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        video_frame = av.VideoFrame.from_ndarray(padded, format="bgr24")
        self.last_pts = max(self.last_pts + 1, round((frame.start - self.origin) / TIME_BASE))
        video_frame.pts, video_frame.time_base = self.last_pts, TIME_BASE
        self.durations[self.last_pts] = round((frame.end - frame.start) / TIME_BASE)
        self._encode(video_frame)

    def flush(self) -> None:
        self._encode(None)

    def _encode(self, video_frame: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(video_frame):
            # The encoder drops durations, which would shorten the last frame.
            packet.duration = self.durations.pop(packet.pts)
            self.output.mux(packet)


class _AudioEncoder:
    def __init__(self, output: Any, chunks: Iterator[Any]) -> None:
        self.output, self.chunks = output, chunks
        self.stream = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
        self.time = 0.0

    def encode_until(self, end: float) -> None:
        while self.time < end and (chunk := next(self.chunks, None)):
            self.time = (chunk.pts + chunk.samples) / SAMPLE_RATE
            self.output.mux(self.stream.encode(chunk))

    def flush(self) -> None:
        self.output.mux(self.stream.encode())
