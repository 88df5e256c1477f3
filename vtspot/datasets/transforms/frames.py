"""The dictionaries that transforms pass along.

An image is one frame, and a clip is ``{"frames": [frame, ...]}``. A frame has MMOCR's keys, so
that MMOCR's transforms also work on images: ``img`` (H, W, 3), ``img_shape``, ``ori_shape``,
``scale_factor``, ``flip``, and for each of N instances ``gt_polygons`` (flat, (2K,)),
``gt_bboxes``, ``gt_bboxes_labels``, ``gt_texts``, ``gt_ignored`` and ``gt_instances_ids``.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from vtspot.geometry.overlap import Overlap
from vtspot.geometry.polygons import as_polygon, get_bounds, rectangle, transform_points

INSTANCE_KEYS = (
    "gt_polygons",
    "gt_bboxes",
    "gt_bboxes_labels",
    "gt_texts",
    "gt_ignored",
    "gt_instances_ids",
)
# A word that loses more than this fraction of its visible area can no longer be read in full.
MAX_AREA_LOSS = 0.02


def get_frames(results: dict) -> list[dict]:
    return results.get("frames", [results])


def get_polygons(frame: dict) -> list[np.ndarray]:
    """Return the polygons (K, 2). A test image has none until its ground truth is loaded."""
    return [as_polygon(polygon) for polygon in frame.get("gt_polygons", [])]


def set_polygons(frame: dict, polygons: Sequence[np.ndarray]) -> None:
    frame["gt_polygons"] = [polygon.flatten() for polygon in polygons]
    frame["gt_bboxes"] = np.array([get_bounds(p) for p in polygons], np.float32).reshape(-1, 4)


def select_instances(frame: dict, is_kept: np.ndarray) -> None:
    for key in frame.keys() & INSTANCE_KEYS:
        values = frame[key]
        frame[key] = (
            list(compress(values, is_kept)) if isinstance(values, list) else values[is_kept]
        )


def set_warped_image(frame: dict, image: np.ndarray, matrix: np.ndarray) -> None:
    """Replace the image by its warp under an affine matrix (2, 3), and warp the polygons."""
    frame.update(img=image, img_shape=image.shape[:2])
    if "gt_polygons" in frame:
        set_polygons(frame, [transform_points(polygon, matrix) for polygon in get_polygons(frame)])


def crop_frame(frame: dict, left: int, top: int, right: int, bottom: int) -> None:
    """Keep a window. Words outside it are dropped, and words that it cuts become ignored.

    Polygons are never clipped, which would change their vertices' number and order.
    """
    if polygons := get_polygons(frame):
        height, width = frame["img"].shape[:2]
        windows = [rectangle(0, 0, width, height), rectangle(left, top, right, bottom)]
        before, after = Overlap(polygons, windows).intersection.T
        frame["gt_ignored"] = frame["gt_ignored"] | (after < (1 - MAX_AREA_LOSS) * before)
        select_instances(frame, after > 0)
    translation = np.array([[1, 0, -left], [0, 1, -top]])
    set_warped_image(frame, frame["img"][top:bottom, left:right], translation)
