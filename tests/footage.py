"""Small videos and results whose contents are known."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vtspot.geometry.polygons import rectangle
from vtspot.structures import SourceInfo, Span, Track, VideoResult

RATE = 25


def make_span(start, end, box):
    return Span(round(start * RATE), round(end * RATE) - 1, rectangle(*box), start, end)


def make_track(
    text, start, end, centre=(640, 660), height=40, score=0.99, velocity=None, kind="scene"
):
    """Return a horizontal track that is as wide as its text would be."""
    x, y = centre
    box = (
        np.array([x, y, x, y])
        + np.array([-1, -2, 1, 2]) * [len(text), 1, len(text), 1] * height / 4
    )
    if velocity is None:
        return Track(0, text, score, [make_span(start, end, box)], kind)
    times = np.arange(round(start * RATE), round(end * RATE)) / RATE
    spans = [make_span(t, t + 1 / RATE, box + np.tile(velocity, 2) * (t - start)) for t in times]
    return Track(0, text, score, spans, kind)


def make_result(*tracks, path="", size=(1280, 720), duration=60.0, **settings):
    for number, each in enumerate(tracks, 1):
        each.id = number
    source = SourceInfo(str(path), *size, round(duration * RATE), duration)
    return VideoResult(source, list(tracks), "test", settings)


def render_image(size, *texts, shade=70):
    """Return an RGB image with each (text, x, y, size) centred on x, y."""
    image = Image.new("RGB", size, (shade, shade + 10, shade + 20))
    for text, x, y, height in texts:
        font = ImageFont.load_default(height)
        ImageDraw.Draw(image).text((x, y), text, "white", font, "mm", stroke_width=1, stroke_fill=0)
    return np.asarray(image)


def make_background(seed, size=(640, 360)):
    """Return low-frequency noise, twice as wide as a frame so that a camera can pan over it."""
    noise = np.random.default_rng(seed).integers(30, 150, (9, 32, 3), np.uint8)
    return cv2.resize(noise, (2 * size[0], size[1]), interpolation=cv2.INTER_CUBIC)


def write_clip(path, images, times=None, codec="libx264", audio_codec=None):
    """Write RGB images at `times`. `audio_codec` adds silence with a beep at 1 s."""
    path.parent.mkdir(parents=True, exist_ok=True)
    times = [index / RATE for index in range(len(images))] if times is None else times
    muxer_options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=muxer_options) as output:
        video = output.add_stream(
            codec, RATE, {"preset": "ultrafast"} if codec == "libx264" else {}
        )
        video.codec_context.height, video.codec_context.width = images[0].shape[:2]
        video.codec_context.time_base = Fraction(1, 1000)
        audio = output.add_stream(audio_codec, 44100, layout="mono") if audio_codec else None
        for image, time in zip(images, times):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            output.mux(video.encode(frame))
        output.mux(video.encode())
        if audio:
            sample_times = np.arange(round(times[-1] * 44100)) / 44100
            wave = np.float32(
                np.sin(sample_times * 3000) * ((sample_times >= 1) & (sample_times < 1.2)) * 0.8
            )
            chunk = av.AudioFrame.from_ndarray(wave[None], format="flt", layout="mono")
            chunk.rate, chunk.pts = 44100, 0
            output.mux(audio.encode(chunk) + audio.encode())
    return path
