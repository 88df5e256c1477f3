"""Time and memory of `vtspot spot` on rendered inputs: one image, long videos, 4K, 500 words."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from processes import run_peer, run_spot

from vtspot.apis import read_result

WORDS = ["river", "stone", "market", "north", "window", "garden", "silver", "paper", "engine"]


def draw_text(image: np.ndarray, text: str, x: float, y: float, size: float) -> None:
    font, weight = cv2.FONT_HERSHEY_DUPLEX, max(round(size), 1)
    cv2.putText(image, text, (round(x), round(y)), font, size, (255, 255, 255), weight, cv2.LINE_AA)


def render_video(path: Path, height: int, seconds: int) -> Path:
    """A camera swings over a sign, under a subtitle that changes every two seconds."""
    width, unit = height * 16 // 9, height / 540
    colors = np.random.default_rng(0).integers(30, 150, (18, 48, 3), np.uint8)
    scene = cv2.resize(colors, (width * 3 // 2, height), interpolation=cv2.INTER_CUBIC)
    draw_text(scene, "Station Road", 0.7 * width, 0.3 * height, unit)
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 25, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for index in range(25 * seconds):
            left = round(width / 4 * (1 + np.sin(index / 80)))
            image = scene[:, left : left + width].copy()
            draw_text(image, f"This is line {index // 50 + 1}", 0.35 * width, 0.9 * height, unit)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        output.mux(stream.encode())
    return path


def render_page(path: Path, count: int) -> Path:
    image = np.full((1080, 1920, 3), 40, np.uint8)
    for index in range(count):
        draw_text(image, WORDS[index % 9], 20 + 94 * (index % 20), 40 + 41 * (index // 20), 0.7)
    cv2.imwrite(str(path), image)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="PP-OCR's directory")
    options = ("--model", "ppocr", "--weights", parser.parse_args().weights)
    with TemporaryDirectory() as name:
        directory = Path(name)
        inputs = [
            (render_page(directory / "image-5-words.png", 5), "word"),
            (render_page(directory / "image-500-words.png", 500), "word"),
            (render_video(directory / "1080p-10-s.mp4", 1080, 10), "line"),
            (render_video(directory / "1080p-100-s.mp4", 1080, 100), "line"),
            (render_video(directory / "4k-10-s.mp4", 2160, 10), "line"),
        ]
        for path, level in inputs:
            cost = run_spot([path], directory, *options, "--level", level)
            tracks = len(read_result(path.with_suffix(".json")).tracks)
            peer_summary = f"; the peer {run_peer([path]):.1f} s" if path.suffix == ".png" else ""
            summary = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {tracks} tracks"
            print(f"{path.stem}: {summary}{peer_summary}", flush=True)


if __name__ == "__main__":
    main()
