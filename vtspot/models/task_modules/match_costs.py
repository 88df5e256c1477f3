"""The matching costs that mmdet lacks. Each returns (queries, targets)."""

from typing import Any

import torch
from mmdet.models.task_modules.assigners.match_cost import BaseMatchCost, FocalLossCost
from mmengine.structures import InstanceData
from torch import Tensor

from vtspot.models.losses.angle import compute_angle_error
from vtspot.registry import TASK_UTILS


@TASK_UTILS.register_module()
class AngleCost(BaseMatchCost):
    """The difference of `angles`, by the ``cosine`` or the ``l1`` measure."""

    def __init__(self, measure: str = "cosine", weight: float = 1.0) -> None:
        super().__init__(weight)
        self.measure = measure

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, **_: Any
    ) -> Tensor:
        angles = pred_instances.angles[:, None]
        return self.weight * compute_angle_error(angles, gt_instances.angles, self.measure)


@TASK_UTILS.register_module()
class PointL1Cost(BaseMatchCost):
    """The L1 distance summed over all control `points`."""

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, **_: Any
    ) -> Tensor:
        points = pred_instances.points.flatten(1)
        return self.weight * torch.cdist(points, gt_instances.points.flatten(1), p=1)


@TASK_UTILS.register_module()
class PointFocalCost(FocalLossCost):
    """The focal cost of being text, averaged over the `scores` of a query's control points."""

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, **_: Any
    ) -> Tensor:
        logits = pred_instances.scores
        costs = self._focal_loss_cost(logits.reshape(-1, 1), gt_instances.labels[:1])
        return costs.view_as(logits).mean(1, keepdim=True).expand(-1, len(gt_instances))
