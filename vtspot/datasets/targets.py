"""Training targets: the ground truth of an image, in the form that a model's losses read.

Targets are an ``InstanceData`` of NumPy arrays, which a data preprocessor leaves on the CPU. All
have `labels` (zeros), `ignored` and `texts`, and a clip's have `instances_ids`. A model's
`target_builders` add its geometry.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mmengine.structures import InstanceData

from vtspot.geometry.control_points import orient_tall_quad, to_bezier, to_vertices
from vtspot.geometry.polygons import as_polygon
from vtspot.geometry.rotated import polygon_to_box

#: From an image's data sample to some fields of its targets.
type TargetBuilder = Callable[[Any], dict[str, np.ndarray]]


@dataclass(frozen=True)
class RotatedBoxTargets:
    """`rotated_boxes` (N, 5) in pixels, their `angles`, and normalized `bboxes` before rotation."""

    angle_limit: float = np.pi

    def __call__(self, sample: Any) -> dict[str, np.ndarray]:
        polygons = _get_polygons(sample, orient_tall=True)
        boxes = _stack([polygon_to_box(polygon, self.angle_limit) for polygon in polygons], 5)
        centers, sides = boxes[:, :2] / _get_size(sample), boxes[:, 2:4] / _get_size(sample)
        bboxes = np.hstack([centers - sides / 2, centers + sides / 2])
        return {"rotated_boxes": boxes, "angles": boxes[:, 4], "bboxes": bboxes}


@dataclass(frozen=True)
class ControlPointTargets:
    """Normalized `points` (N, num_points, 2) of a polygon or two Bezier curves, and `bboxes`."""

    num_points: int
    bezier: bool

    def __call__(self, sample: Any) -> dict[str, np.ndarray]:
        polygons, size = _get_polygons(sample), _get_size(sample)
        if self.bezier:
            points = [to_bezier(polygon) for polygon in polygons]
        else:
            points = [to_vertices(polygon, self.num_points) for polygon in polygons]
        return {
            "points": _stack(points, self.num_points, 2) / size,
            "bboxes": _stack(sample.gt_instances.bboxes.tolist(), 4) / np.tile(size, 2),
        }


@dataclass(frozen=True)
class ProposalTargets:
    """Normalized `proposal_points` (N, num_points, 2)."""

    num_points: int
    orient_tall: bool

    def __call__(self, sample: Any) -> dict[str, np.ndarray]:
        polygons = _get_polygons(sample, self.orient_tall)
        points = [to_vertices(polygon, self.num_points) for polygon in polygons]
        return {"proposal_points": _stack(points, self.num_points, 2) / _get_size(sample)}


def build_targets(sample: Any, builders: Sequence[TargetBuilder]) -> InstanceData:
    """Return an image's targets. Ignored and mirrored words have empty `texts`."""
    gt = sample.gt_instances
    ignored = np.array(gt.ignored.tolist(), bool)
    is_illegible = ignored | bool(sample.get("flip"))
    targets = InstanceData(
        labels=np.zeros(len(ignored), np.int64),
        ignored=ignored,
        texts=["" if illegible else text for text, illegible in zip(gt.texts, is_illegible)],
    )
    if "instances_ids" in gt:
        targets.instances_ids = np.array(gt.instances_ids.tolist(), np.int64)
    for builder in builders:
        targets.set_data(builder(sample))
    return targets


def collate_with_targets(
    collate_fn: Callable, builders: Sequence[TargetBuilder], items: Sequence[dict]
) -> Any:
    """Give each image's data sample its `targets`, and collate. A loader's workers run this."""
    for item in items:
        for sample in get_frame_samples(item["data_samples"]):
            sample.targets = build_targets(sample, builders)
    return collate_fn(items)


def get_frame_samples(sample: Any) -> list:
    """Return the data samples of a clip's frames. An image is a clip of one frame."""
    return getattr(sample, "video_data_samples", [sample])


def _get_polygons(sample: Any, orient_tall: bool = False) -> Iterator[np.ndarray]:
    polygons = map(as_polygon, sample.gt_instances.polygons)
    return map(orient_tall_quad, polygons, sample.gt_instances.texts) if orient_tall else polygons


def _get_size(sample: Any) -> np.ndarray:
    """Return the width and the height."""
    return np.array(sample.img_shape[::-1], np.float32)


def _stack(rows: list, *shape: int) -> np.ndarray:
    return np.array(rows, np.float32).reshape(-1, *shape)
