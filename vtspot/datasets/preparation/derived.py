"""Data derived from photographs: word crops, backgrounds without text, and validation clips."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from vtspot.datasets.transforms import ClipOcclusion, LoadClip, PseudoClip
from vtspot.datasets.transforms.frames import get_polygons
from vtspot.geometry.polygons import (
    expand_polygon,
    get_enclosing_quad,
    get_text_angle,
    get_text_size,
)
from vtspot.io.prepared import write_video
from vtspot.ocr.crops import crop_polygon
from vtspot.structures import SourceInfo, Span, Track, VideoResult
from vtspot.synthesis.crops import HEIGHT

from .photos import Photo, encode_image

MIN_CROP_HEIGHT = 6
# The margins that training crops get, as fractions of the text's height.
TRAINING_MARGINS = 0.0, 0.08, 0.18
# A curved word is also cropped by its enclosing box, if that is at most this many times as tall.
MAX_BOX_HEIGHT_RATIO = 1.7
CLIP_LENGTH, CLIP_MAX_SHIFT = 8, 24
INPAINTING_STRIDE = 8


def crop_words(photo: Photo, is_training: bool) -> Iterator[tuple[bytes, str]]:
    """Yield JPEG crops of the legible words with their labels; for training, several of each."""
    for polygon, text in photo.words:
        if text and get_text_size(polygon)[1] >= MIN_CROP_HEIGHT:
            for variant in _get_crop_variants(polygon) if is_training else [polygon]:
                yield encode_image(crop_polygon(photo.image, variant, HEIGHT)), text


def _get_crop_variants(polygon: np.ndarray) -> list[np.ndarray]:
    variants = [expand_polygon(polygon, margin) for margin in TRAINING_MARGINS]
    box, (length, height) = get_enclosing_quad(polygon), get_text_size(polygon)
    is_aligned = np.cos(get_text_angle(box) - get_text_angle(polygon)) > np.cos(np.pi / 4)
    is_tight = get_text_size(box)[1] < MAX_BOX_HEIGHT_RATIO * height < length
    return [*variants, box] if len(polygon) > 4 and is_aligned and is_tight else variants


def erase_words(photo: Photo) -> np.ndarray:
    """Return the image with all its words inpainted, including the ignored ones."""
    mask = np.zeros(photo.image.shape[:2], np.uint8)
    for polygon, _ in photo.words:
        margin = round(get_text_size(get_enclosing_quad(polygon))[1] / 8) + 6
        cv2.fillPoly(mask, [polygon.astype(np.int32)], 255)
        cv2.polylines(mask, [polygon.astype(np.int32)], True, 255, margin)
    scale = 1 / INPAINTING_STRIDE
    small_image, small_mask = (
        cv2.resize(each, None, None, scale, scale, cv2.INTER_AREA) for each in (photo.image, mask)
    )
    inpainted = cv2.inpaint(small_image, small_mask, 2, cv2.INPAINT_TELEA)
    alpha = cv2.blur(mask, (5, 5)).astype(np.float32) / 255
    return cv2.blendLinear(cv2.resize(inpainted, mask.shape[::-1]), photo.image, alpha, 1 - alpha)


def write_clip(directory: Path, photo: Photo) -> None:
    """Add a pseudo-clip of the photograph to a prepared split. It depends on NumPy's seed."""
    instances = [
        {"polygon": polygon, "text": text, "ignore": not text} for polygon, text in photo.words
    ]
    results: dict = {"img": photo.image, "img_shape": photo.image.shape[:2], "instances": instances}
    for transform in LoadClip(False), PseudoClip(CLIP_LENGTH, CLIP_MAX_SHIFT), ClipOcclusion():
        results = transform(results)
    tracks = [Track(index + 1, text) for index, (_, text) in enumerate(photo.words)]
    for frame_index, frame in enumerate(results["frames"]):
        words = zip(frame["gt_instances_ids"], get_polygons(frame), frame["gt_ignored"].tolist())
        for index, polygon, is_ignored in words:
            tracks[index].extend(Span(frame_index, frame_index, polygon, ignored=is_ignored))
    for track in tracks:
        track.ignored = all(span.ignored for span in track.spans)
    ground_truth = VideoResult(SourceInfo(), [track for track in tracks if track.spans])
    write_video(directory, photo.name, ground_truth, (frame["img"] for frame in results["frames"]))
