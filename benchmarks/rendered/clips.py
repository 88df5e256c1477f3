"""A clip as layers over a background: compositing, degradation, encoding and ground truth."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from .footage import Size
from .sprites import Sprite

FRAME_RATE = 25


@dataclass
class Layer:
    """One text line or symbol, from frame `first` on.

    Attributes:
        transforms: From the sprite to each frame, (N, 3, 3).
        kind: The expected kind of its track. None for a layer that is not text.
        ignored: It is text, but no metric asks for it.
        partial: Some frames show only a substring of `text`.
        animate: Returns the BGRA image for a frame offset, where that is not the sprite's.
    """

    sprite: Sprite
    first: int
    transforms: np.ndarray
    text: str = ""
    kind: str | None = None
    ignored: bool = False
    partial: bool = False
    animate: Callable[[int], np.ndarray] | None = None

    def draw(self, frame: np.ndarray, index: int) -> None:
        offset = index - self.first
        if not 0 <= offset < len(self.transforms):
            return
        image = self.animate(offset) if self.animate else self.sprite.image
        transform = self.transforms[offset]
        corners = _transform_box((0, 0, *self.sprite.size), transform)
        left, top = np.floor(corners.min(axis=0)).clip(0).astype(int)
        right, bottom = np.ceil(corners.max(axis=0)).clip(0).astype(int)
        target = frame[top:bottom, left:right]
        if not target.size:
            return
        if (scale := np.hypot(*transform[:2, 0])) < 0.8:
            image = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)  # Anti-aliasing.
        matrix = (translate(-left, -top) @ transform)[:2]
        image = cv2.warpAffine(image, matrix, target.shape[1::-1])
        alpha = image[..., 3].astype(np.float32) / 255
        target[:] = cv2.blendLinear(image[..., :3], target, alpha, 1 - alpha)


@dataclass
class Clip:
    """Everything that determines a video and its ground truth.

    Attributes:
        cues: The expected subtitle file, as (first frame, stop frame, text).
        fully_annotated: The background has no text, so any other track is a false positive.
        noise: Standard deviation of per-frame noise, in grey levels.
        jitter: Standard deviation of each frame's displacement, in pixels.
        interlaced: Odd rows come from the previous frame.
        crf: The H.264 constant rate factor.
    """

    size: Size
    background: Iterable[np.ndarray]
    frame_count: int = 0
    layers: list[Layer] = field(default_factory=list)
    cues: list[tuple[int, int, str]] = field(default_factory=list)
    fully_annotated: bool = False
    noise: float = 0.0
    jitter: float = 0.0
    interlaced: bool = False
    crf: int = 23

    def render_frames(self) -> Iterator[np.ndarray]:
        generator = np.random.default_rng(0)
        width, height = self.size
        noise = (
            generator.normal(0, self.noise, (2 * height, width, 1)).astype(np.int16).repeat(3, 2)
        )
        previous = None
        for index, frame in enumerate(islice(self.background, self.frame_count)):
            for layer in self.layers:
                layer.draw(frame, index)
            if self.jitter:
                shift = translate(*generator.normal(0, self.jitter, 2))[:2]
                frame = cv2.warpAffine(frame, shift, self.size, borderMode=cv2.BORDER_REPLICATE)
                frame = cv2.blur(frame, (3, 1))
            if self.noise:
                frame = cv2.add(
                    frame, noise[generator.integers(height) :][:height], dtype=cv2.CV_8U
                )
            if self.interlaced:
                current = frame.copy()
                frame[1::2] = (frame if previous is None else previous)[1::2]
                previous = current
            yield frame

    def write_video(self, path: Path) -> None:
        options = {"preset": "ultrafast", "crf": str(self.crf), "threads": "1"}
        options["x264-params"] = "deblock=0,0:bff=1" if self.interlaced else "deblock=0,0"
        with av.open(str(path), "w", format="mp4") as container:
            stream = container.add_stream("libx264", FRAME_RATE, options)
            stream.codec_context.width, stream.codec_context.height = self.size
            for frame in self.render_frames():
                planes = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
            container.mux(stream.encode())

    def build_ground_truth(self) -> dict[str, Any]:
        """Return the cues in seconds, and each text's polygon (4, 2) in each of its frames."""
        cues = [
            {"start": first / FRAME_RATE, "end": stop / FRAME_RATE, "text": text}
            for first, stop, text in self.cues
        ]
        tracks = [
            {
                "text": layer.text,
                "kind": layer.kind,
                "ignored": layer.ignored,
                "partial": layer.partial,
                "first": layer.first,
                "polygons": [
                    _transform_box(layer.sprite.box, transform).round(1).tolist()
                    for transform in layer.transforms
                ],
            }
            for layer in self.layers
            if layer.kind
        ]
        return {
            "size": self.size,
            "frame_count": self.frame_count,
            "fully_annotated": self.fully_annotated,
            "cues": cues,
            "tracks": tracks,
        }

    def save(self, path: Path) -> None:
        """Write the video to `path`, then the ground truth beside it as JSON."""
        self.write_video(path)
        path.with_suffix(".json").write_text(json.dumps(self.build_ground_truth()))


def translate(x: float, y: float, scale: float = 1.0) -> np.ndarray:
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]], float)


def make_static_transforms(x: float, y: float, frame_count: int) -> np.ndarray:
    """Return the transforms of a static layer whose top left is at whole pixels."""
    return np.tile(translate(round(x), round(y)), (frame_count, 1, 1))


def _transform_box(box: tuple[float, ...], transform: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box
    corners = np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
    return corners @ transform[:2].T
