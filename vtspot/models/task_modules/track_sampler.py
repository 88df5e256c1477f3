"""Selecting the queries that propagate to the next frame of a training clip."""

import torch
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor

from vtspot.models.losses.angle import compute_angle_error
from vtspot.registry import TASK_UTILS


@TASK_UTILS.register_module()
class TrackSampler:
    """Keeps the queries that fit their text, and simulates the errors of inference.

    Args:
        min_iou, max_angle_error: A query that misses its text by more is dropped. One whose text
            is absent is kept, so that it learns a low score.
        drop_prob: Of dropping a track anyway, so that empty queries must detect it again.
        false_prob: Of adding the unmatched query nearest to a track, as a false positive.
    """

    def __init__(
        self,
        min_iou: float = 0.5,
        max_angle_error: float = 0.5,
        drop_prob: float = 0.1,
        false_prob: float = 0.3,
    ) -> None:
        self.min_iou, self.max_angle_error = min_iou, max_angle_error
        self.drop_prob, self.false_prob = drop_prob, false_prob

    @torch.no_grad()
    def __call__(
        self, predictions: InstanceData, targets: InstanceData, matches: Tensor, track_ids: Tensor
    ) -> Tensor:
        """Return a mask (N,), given each query's index in `targets` and its track id, or -1."""
        kept, matched = track_ids >= 0, matches >= 0
        indices = matches[matched]
        iou = bbox_overlaps(predictions.bboxes[matched], targets.bboxes[indices], is_aligned=True)
        error = compute_angle_error(predictions.angles[matched], targets.angles[indices], "l1")
        kept[matched] = (iou >= self.min_iou) & (error <= self.max_angle_error)
        draws = torch.rand(2, len(track_ids))
        kept &= draws[0] >= self.drop_prob
        duplicated, free = kept & (draws[1] < self.false_prob), (track_ids < 0).nonzero()[:, 0]
        if duplicated.any() and len(free):
            overlaps = bbox_overlaps(
                predictions.bboxes[duplicated], predictions.bboxes[free], mode="giou"
            )
            kept[free[overlaps.argmax(1)]] = True
        return kept
