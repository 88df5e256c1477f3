"""Two baselines for subtitle extraction: the subtitle tools' method, and decoding alone.

The method recognizes the lower third of every second frame with RapidOCR's defaults, skips it while
its SSIM to the last recognized one stays over 0.92, and merges similar consecutive texts.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pysubs2
from rapidfuzz import fuzz

import vtspot  # noqa: F401  Turns ONNX Runtime's telemetry off.

FRAME_STEP, MIN_SSIM, MIN_TEXT_RATIO = 2, 0.92, 80


def decode_frames(path: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)


def compute_ssim(first: np.ndarray, second: np.ndarray) -> float:
    """Return the mean SSIM of two float32 grey images in 0..255, with a uniform 7 x 7 window."""
    moments = (first, second, first * first + second * second, first * second)
    mean_x, mean_y, squares, product = (cv2.blur(moment, (7, 7)) for moment in moments)
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    mean_product, mean_squares = mean_x * mean_y, mean_x**2 + mean_y**2
    numerator = (2 * mean_product + c1) * (2 * (product - mean_product) + c2)
    return float((numerator / ((mean_squares + c1) * (squares - mean_squares + c2))).mean())


def extract_subtitles(path: Path, engine: Any) -> pysubs2.SSAFile:
    events = [pysubs2.SSAEvent()]
    reference = None
    for index, frame in enumerate(decode_frames(path)):
        events[-1].end = milliseconds = round(1000 * (frame.time or 0))
        if index % FRAME_STEP:
            continue
        band = frame.to_ndarray(format="bgr24")[2 * frame.height // 3 :]
        gray = cv2.cvtColor(band, cv2.COLOR_BGR2GRAY).astype(np.float32)
        if reference is not None and compute_ssim(reference, gray) > MIN_SSIM:
            continue
        reference, text = gray, r"\N".join(engine(band).txts or ())
        if fuzz.ratio(text, events[-1].text) < MIN_TEXT_RATIO:
            events.append(pysubs2.SSAEvent(milliseconds, milliseconds, text=text))
    subtitles = pysubs2.SSAFile()
    subtitles.extend(event for event in events if event.text)
    return subtitles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="for SRT files (none: only decode)")
    args = parser.parse_args()
    if args.output is None:
        print(sum(1 for path in args.inputs for _ in decode_frames(path)))
        return
    from rapidocr import RapidOCR

    engine = RapidOCR()
    args.output.mkdir(parents=True, exist_ok=True)
    for path in args.inputs:
        extract_subtitles(path, engine).save(str(args.output / f"{path.stem}.srt"))
        print(path)


if __name__ == "__main__":
    main()
