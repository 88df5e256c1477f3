"""Normalizing annotated photographs: size, orientation, reading directions and alphabet."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from vtspot.datasets.transforms.orientation import MIN_MARGIN, MIN_SIMILARITY, score_directions
from vtspot.errors import InputError
from vtspot.geometry.control_points import orient_tall_quad
from vtspot.geometry.polygons import get_text_angle, get_text_size, order_corners, rotate_vertices
from vtspot.io.annotations import make_image_annotation
from vtspot.io.prepared import Sample, write_stills
from vtspot.structures import VideoResult
from vtspot.synthesis.vocabulary import ALPHABET

MAX_SIDE = 1280
VALIDATION_INTERVAL = 25
# A shorter label matches a recognition result by chance too often to give a direction.
MIN_ORIENTED_LENGTH = 3
# Characters narrower than this fraction of the word's height are stacked, not in a row.
MIN_CHARACTER_ASPECT = 0.2

_CHARACTERS = frozenset(ALPHABET + " ")
_ASCII_PUNCTUATION = str.maketrans("‘’“”–", "''\"\"-")


class Word(NamedTuple):
    """A polygon (K, 2) and its label, which is empty if the word is ignored."""

    polygon: np.ndarray
    text: str


@dataclass(frozen=True)
class Photo:
    """A BGR image and its words."""

    name: str
    image: np.ndarray
    words: list[Word]


def is_validation(source: str, name: str) -> bool:
    """Select one photograph in `VALIDATION_INTERVAL` by its name, whatever others are present."""
    return zlib.crc32(f"{source}/{name}".encode()) % VALIDATION_INTERVAL == 0


def load_photo(sample: Sample) -> Photo:
    """Decode at most `MAX_SIDE` pixels long. Words outside the alphabet become ignored."""
    try:
        with Image.open(sample.frames[0]) as file:
            stored_size = file.size
            file.thumbnail((MAX_SIDE, MAX_SIDE), reducing_gap=1.5)
            image = cv2.cvtColor(np.asarray(file.convert("RGB")), cv2.COLOR_RGB2BGR)
    except OSError as error:
        raise InputError(sample.frames[0].name, f"is not a readable image: {error}") from error
    scale = np.divide(image.shape[1::-1], stored_size, dtype=np.float32)
    words = []
    for track in sample.truth.tracks:
        [span], text = track.spans, track.text.translate(_ASCII_PUNCTUATION)
        is_legible = not span.ignored and _CHARACTERS.issuperset(text)
        words.append(Word(span.polygon * scale, text if is_legible else ""))
    return Photo(sample.name, image, words)


def orient_photo(photo: Photo, may_be_sideways: bool) -> Photo:
    """Start each word at the top left of its text, and ignore words of stacked characters.

    If `may_be_sideways`, also rotate the image by the quarter turns that make most words upright.
    """
    recognized = [_orient_by_recognition(photo.image, word) for word in photo.words]
    votes = Counter(
        round(get_text_angle(quad) / (np.pi / 2)) % 4 for quad in recognized if quad is not None
    )
    turn_count = votes.most_common(1)[0][0] if may_be_sideways and votes else 0
    words = []
    for word, quad in zip(photo.words, recognized):
        polygon = _rotate_polygon(word.polygon if quad is None else quad, photo.image, turn_count)
        if quad is None:
            is_reordered = may_be_sideways and len(polygon) == 4
            polygon = order_corners(polygon) if is_reordered else polygon
            polygon = orient_tall_quad(polygon, word.text)
        length, height = get_text_size(polygon)
        is_stacked = len(word.text) > 2 and length < MIN_CHARACTER_ASPECT * height * len(word.text)
        words.append(Word(polygon, "" if is_stacked else word.text))
    image = np.ascontiguousarray(np.rot90(photo.image, turn_count))
    return replace(photo, image=image, words=words)


def _orient_by_recognition(image: np.ndarray, word: Word) -> np.ndarray | None:
    """Return the vertex order whose crop matches the label, or None if none clearly does."""
    if len(word.polygon) != 4 or len(word.text) < MIN_ORIENTED_LENGTH:
        return None
    quad = order_corners(word.polygon)
    length, height = get_text_size(quad)
    quad = rotate_vertices(quad, 1) if height > length else quad
    similarities = np.array(score_directions(image, quad, word.text))
    if similarities.max() < MIN_SIMILARITY or np.ptp(similarities) < MIN_MARGIN:
        return None
    return rotate_vertices(quad, 2 * int(similarities.argmax()))


def _rotate_polygon(polygon: np.ndarray, image: np.ndarray, turn_count: int) -> np.ndarray:
    """Return the polygon in ``np.rot90(image, turn_count)``."""
    height, width = image.shape[:2]
    for _ in range(turn_count):
        polygon = np.stack([polygon[:, 1], width - polygon[:, 0]], axis=1)
        height, width = width, height
    return polygon


def write_photos(directory: Path, photos: Iterable[Photo]) -> None:
    """Write a prepared split."""

    def iterate_images() -> Iterator[tuple[str, VideoResult, bytes]]:
        for photo in photos:
            polygons, texts = zip(*photo.words)
            annotation = make_image_annotation(polygons, texts, [not text for text in texts])
            yield f"{photo.name}.jpg", annotation, encode_image(photo.image)

    write_stills(directory, iterate_images())


def encode_image(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
