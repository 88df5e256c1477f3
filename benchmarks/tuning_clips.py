"""Make clips with word tracks to choose settings on, from training data only.

A virtual hand-held camera films three photos a clip, and a cut-out word crosses in front. Every
other photo is a photograph of Total-Text; the rest are such photographs, blurred, with the small
words of ICDAR 2015 pasted on. The text is real and the motion is synthetic.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import as_polygon, get_enclosing_quad, rectangle, transform_points
from vtspot.io.annotations import read_annotations
from vtspot.io.encoding import write_video
from vtspot.io.word_crops import read_word_crops
from vtspot.structures import Frame, SourceInfo, Span, Track, VideoResult

SIZE = np.array([1280, 720])
RATE, SHOT = 30, 40


class AnnotatedImage(NamedTuple):
    """A word's text is empty where it is illegible."""

    image: np.ndarray
    words: list[tuple[np.ndarray, str]]


def load_photograph(path: Path) -> AnnotatedImage:
    """Return a photograph, enlarged to a little more than a frame."""
    image = cv2.imread(str(path))
    zoom = 1.1 * max(SIZE / image.shape[1::-1])
    [truth] = read_annotations(path.with_suffix(".txt")).values()
    words = [
        (get_enclosing_quad(zoom * word.spans[0].polygon), "" if word.ignored else word.text)
        for word in truth.tracks
    ]
    return AnnotatedImage(
        cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), words
    )


def paste_small_words(
    background: AnnotatedImage, crops: list[AnnotatedImage], rng: np.random.Generator
) -> AnnotatedImage:
    """Return a frame's worth of a blurred photograph, with small words on it."""
    width, height = (1.09 * SIZE).astype(int)
    image = cv2.resize(cv2.GaussianBlur(background.image, (0, 0), 1.5), (width, height))
    squeeze = np.divide((width, height), background.image.shape[1::-1])
    words = [(as_polygon(quad * squeeze), "") for quad, _ in background.words]
    for quad, _ in words:
        left, top, columns, rows = cv2.boundingRect(quad.clip(0))
        if (part := image[top : top + rows, left : left + columns]).size:
            part[:] = cv2.blur(part, (rows | 1, rows | 1))
    for crop, [(_, text)] in crops:
        padded = cv2.copyMakeBorder(crop, 6, 6, 10, 10, cv2.BORDER_REPLICATE)
        rows, columns = padded.shape[:2]
        left, top = rng.integers((width - columns, height - rows))
        box = rectangle(left, top, left + columns, top + rows)
        if not Overlap([box], [quad for quad, _ in words]).iou.any():
            image[top : top + rows, left : left + columns] = cv2.blur(padded, (7, 7))
            image[top + 6 : top + rows - 6, left + 10 : left + columns - 10] = crop
            words.append((rectangle(left + 10, top + 6, left + columns - 10, top + rows - 6), text))
    return AnnotatedImage(image, words)


def sample_camera_path(photo: AnnotatedImage, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield each frame's map (2, 3) from the photo: a pan, a zoom and a roll, with shake."""
    extent = np.array(photo.image.shape[1::-1])
    middle = np.mean([quad.mean(axis=0) for quad, _ in photo.words] or [extent / 2], axis=0)
    centres = np.clip(middle + rng.normal(0, 90, (2, 2)), SIZE / 2, extent - SIZE / 2)
    ends = np.column_stack([centres, rng.uniform(-5, 5, 2), rng.uniform(1, 1.35, 2)])
    shake = cv2.GaussianBlur(rng.normal(0, 1, (SHOT, 4)), (1, 0), 0, sigmaY=2) * (12, 12, 0.8, 0)
    for x, y, angle, zoom in np.linspace(ends[0], ends[1], SHOT) + shake:
        matrix = cv2.getRotationMatrix2D((x, y), angle, zoom)
        matrix[:, 2] += SIZE / 2 - (x, y)
        yield matrix


def render_shot(
    photo: AnnotatedImage, sign: AnnotatedImage, rng: np.random.Generator
) -> Iterator[AnnotatedImage]:
    """Yield each frame, with the photo's words and then the sign's."""
    noise = rng.normal(0, 3, (SIZE[1] + 64, SIZE[0], 3)).astype(np.float32)
    start, end = rng.permutation([0, SIZE[0] - sign.image.shape[1]])
    heights = rng.uniform(0, SIZE[1] - len(sign.image), 2)
    positions = np.linspace((start, heights[0]), ((start + end) / 2, heights[1]), SHOT).astype(int)
    for matrix, (left, top) in zip(sample_camera_path(photo, rng), positions):
        image = cv2.warpAffine(photo.image, matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)
        rows, columns = sign.image.shape[:2]
        image[top : top + rows, left : left + columns] = sign.image
        quads = [transform_points(quad, matrix) for quad, _ in photo.words]
        frame, cover = rectangle(0, 0, *SIZE), rectangle(left, top, left + columns, top + rows)
        inside, hidden = Overlap(quads, [frame, cover]).iof_first.T
        clear = (inside > 0.9) & (hidden < 0.3)
        words = [(quad, text * int(ok)) for quad, (_, text), ok in zip(quads, photo.words, clear)]
        words += [(quad + as_polygon([left, top]), text) for quad, text in sign.words]
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.1))
        yield AnnotatedImage(
            cv2.add(image, noise[rng.integers(64) :][: SIZE[1]], dtype=cv2.CV_8U), words
        )


def write_clip(shots: list[Iterator[AnnotatedImage]], directory: Path, name: str) -> None:
    tracks: dict[tuple[int, int], Track] = {}

    def frames() -> Iterator[Frame]:
        for index, (image, words) in enumerate(frame for one in shots for frame in one):
            for number, (quad, text) in enumerate(words):
                track = tracks.setdefault((index // SHOT, number), Track(len(tracks) + 1))
                track.text = track.text or text
                track.ignored = not track.text
                track.extend(Span(index, index, quad, ignored=not text))
            yield Frame(index, index / RATE, (index + 1) / RATE, image)

    write_video(directory / f"{name}.mp4", frames())
    source = SourceInfo(f"{name}.mp4", int(SIZE[0]), int(SIZE[1]), len(shots) * SHOT)
    VideoResult(source, list(tracks.values())).save(directory / "truth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds total-text/train and words/")
    parser.add_argument("output", type=Path, help="gets the clips, and their tracks in truth/")
    parser.add_argument("--clips", type=int, default=32)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    paths = iter(rng.permutation(sorted((args.data / "total-text/train").glob("*.jpg"))))
    labelled = read_word_crops(args.data / "words/icdar2015_train.zip")

    def sample_crop(height: int | None = None) -> AnnotatedImage:
        while True:
            file, text = labelled[rng.integers(len(labelled))]
            image = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
            # Tall crops hold slanted words, whose polygons are not known.
            if len(image) < 60 and 2 * len(image) < image.shape[1] < 8 * len(image):
                zoom = height / len(image) if height else 1
                image = cv2.resize(image, None, fx=zoom, fy=zoom)
                return AnnotatedImage(image, [(rectangle(0, 0, *image.shape[1::-1]), text)])

    def sample_sign() -> AnnotatedImage:
        image, [(quad, text)] = sample_crop(int(rng.integers(35, 70)))
        image = cv2.copyMakeBorder(image, 20, 20, 20, 20, cv2.BORDER_REPLICATE)
        return AnnotatedImage(image, [(quad + 20, text)])

    for number in range(args.clips):
        photos = [load_photograph(next(paths)) for _ in range(3)]
        for index in range(number % 2, 3, 2):
            photos[index] = paste_small_words(photos[index], [sample_crop() for _ in range(9)], rng)
        write_clip(
            [render_shot(photo, sample_sign(), rng) for photo in photos],
            args.output,
            f"clip{number:02}",
        )


if __name__ == "__main__":
    main()
