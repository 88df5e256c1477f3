"""The reading direction of sideways words, which their corners often do not give."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from vtspot.geometry.control_points import canonicalize_polygon
from vtspot.geometry.polygons import get_text_angle, get_text_size, rotate_vertices
from vtspot.ocr.crops import crop_polygon

from .frames import get_polygons, set_polygons
from .recognizer_process import recognize_crops

# The least similarity, from 0 to 100, of a recognition result to the label that counts as evidence.
MIN_SIMILARITY = 50
# The least advantage in similarity over the opposite direction. "NOON" has none.
MIN_MARGIN = 10
CROP_HEIGHT = 32


def orient_words(frames: Sequence[dict]) -> None:
    """Start each quadrilateral that is taller than wide at the top left of its text.

    The built-in recognizer reads both directions along the long side, and the one that matches the
    label wins. A track's frames vote together. Without evidence, as for another script, the
    polygon stays as it is, for :func:`orient_tall_quad` to orient by geometry.
    """
    polygons = [get_polygons(frame) for frame in frames]
    tracks = defaultdict(list)
    for frame, frame_polygons in zip(frames, polygons):
        for index, (polygon, text) in enumerate(zip(frame_polygons, frame["gt_texts"])):
            if len(polygon) == 4 and len(text) > 1 and not frame["gt_ignored"][index]:
                quad = canonicalize_polygon(polygon)
                length, height = get_text_size(quad)
                if height > length:
                    detection = frame["img"], _point_downwards(quad), text, frame_polygons, index
                    tracks[frame["gt_instances_ids"][index]].append(detection)
    for detections in tracks.values():
        similarities = np.mean([score_directions(*each[:3]) for each in detections], axis=0)
        if similarities.max() >= MIN_SIMILARITY and np.ptp(similarities) >= MIN_MARGIN:
            for _, quad, _, frame_polygons, index in detections:
                frame_polygons[index] = rotate_vertices(quad, 2 * int(similarities.argmax()))
    for frame, frame_polygons in zip(frames, polygons):
        set_polygons(frame, frame_polygons)


def _point_downwards(quad: np.ndarray) -> np.ndarray:
    """Return a tall quadrilateral that reads along its long side, towards the image's bottom."""
    rotated = rotate_vertices(quad, 1)
    return rotated if get_text_angle(rotated) > 0 else rotate_vertices(quad, -1)


def score_directions(image: np.ndarray, quad: np.ndarray, text: str) -> list[float]:
    """Return the similarity to `text` of the quadrilateral's crop, and of that crop upside down."""
    crops = [crop_polygon(image, rotate_vertices(quad, turns), CROP_HEIGHT) for turns in (0, 2)]
    return [fuzz.ratio(each, text, processor=str.casefold) for each in recognize_crops(crops)]
