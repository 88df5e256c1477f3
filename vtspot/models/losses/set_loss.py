"""Bipartite matching and the losses on matched pairs, for rotated boxes, points and proposals.

Predictions are ``InstanceData`` with `scores` (logits, (Q, 1) or one per point) and `bboxes`
(x1, y1, x2, y2 from 0 to 1), and with `angles` or `points` where the model has them. Targets have
the same geometry, `labels` (zeros) and `ignored`. Targets and matches stay on the CPU, so that
indexing by them does not synchronize a GPU.
"""

from collections.abc import Iterable, Sequence

import torch
from mmdet.structures.bbox import bbox_overlaps, bbox_xyxy_to_cxcywh
from mmdet.utils import reduce_mean
from mmengine.structures import InstanceData
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from vtspot.errors import UsageError
from vtspot.models.ops.device import copy_to_device
from vtspot.registry import MODELS, TASK_UTILS

UNMATCHED = -1
# The field that each geometry loss compares.
COMPARED_FIELDS = {
    "loss_bbox": lambda instances: bbox_xyxy_to_cxcywh(instances.bboxes),
    "loss_iou": lambda instances: instances.bboxes,
    "loss_angle": lambda instances: instances.angles,
    "loss_points": lambda instances: instances.points,
}


@MODELS.register_module()
class SetLoss(nn.Module):
    """Hungarian matching, and losses that are sums, so that a model can normalize them once.

    Args:
        costs: Match costs with mmdet's interface, by any names. None removes one.
        loss_cls: A focal loss with ``reduction='none'``.
        ignore_iof_threshold: An unmatched query with a larger fraction of its box in an ignored
            region is not a negative.
        geometry: Any of the losses in ``COMPARED_FIELDS``, with ``reduction='sum'``.
    """

    def __init__(
        self,
        costs: dict[str, dict | None],
        loss_cls: dict,
        ignore_iof_threshold: float = 0.5,
        **geometry: dict | None,
    ) -> None:
        super().__init__()
        if unknown := geometry.keys() - COMPARED_FIELDS.keys():
            choices = ", ".join(COMPARED_FIELDS)
            raise UsageError(f"SetLoss has no key {min(unknown)}; its losses are {choices}")
        self.costs = [TASK_UTILS.build(cost) for cost in costs.values() if cost]
        self.loss_cls = MODELS.build(loss_cls)
        self.ignore_iof_threshold = ignore_iof_threshold
        self.geometry = nn.ModuleDict({k: MODELS.build(cfg) for k, cfg in geometry.items() if cfg})

    @torch.no_grad()
    def match(
        self, layers: Sequence[InstanceData], targets: InstanceData, track_ids: Tensor | None = None
    ) -> Tensor:
        """Return the target index (L, Q) of each layer's queries in one image, or `UNMATCHED`.

        Queries with `track_ids` (Q,) other than -1 keep the targets of those `instances_ids`, and
        are unmatched where those are absent. The other queries compete for the other targets.
        """
        matches = torch.full((len(layers), len(layers[0])), UNMATCHED)
        free_queries, newborn_targets = torch.arange(len(layers[0])), torch.arange(len(targets))
        if track_ids is not None:
            is_tracked = track_ids[:, None] == targets.instances_ids
            queries, indices = is_tracked.nonzero().T
            matches[:, queries] = indices
            free_queries, newborn_targets = (
                free_queries[track_ids < 0],
                newborn_targets[~is_tracked.any(0)],
            )
        if len(free_queries) and len(newborn_targets):
            costs = self._compute_costs(layers, targets)[:, free_queries][:, :, newborn_targets]
            for layer_matches, layer_costs in zip(matches, costs):
                rows, columns = linear_sum_assignment(layer_costs)
                layer_matches[free_queries[rows]] = newborn_targets[columns]
        return matches

    def _compute_costs(self, layers: Sequence[InstanceData], targets: InstanceData) -> Tensor:
        """Return all layers' cost matrices (L, Q, N), with at most one transfer to the CPU."""
        predictions = InstanceData.cat(list(layers))
        arguments = {
            "pred_instances": predictions,
            "gt_instances": _copy_tensors(targets, predictions.scores.device),
            "img_meta": {"img_shape": (1, 1)},
        }
        costs = torch.stack([cost(**arguments) for cost in self.costs]).sum(0)
        return costs.float().cpu().unflatten(0, (len(layers), -1))

    def forward(
        self, predictions: InstanceData, targets: Sequence[InstanceData], matches: Sequence[Tensor]
    ) -> dict[str, Tensor]:
        """Return the losses of one layer, summed over images.

        Args:
            predictions: Those of all images, concatenated.
            targets, matches: Each image's targets, and the target index (Q,) of its queries.
        """
        device = predictions.scores.device
        query_images = torch.repeat_interleave(torch.tensor([len(each) for each in matches]))
        target_counts = torch.tensor([len(each) for each in targets])
        target_images = torch.repeat_interleave(target_counts)
        all_targets = InstanceData.cat([_copy_tensors(each) for each in targets])

        all_matches = torch.cat(list(matches))
        queries = (all_matches != UNMATCHED).nonzero()[:, 0]
        indices = (
            all_matches[queries] + (target_counts.cumsum(0) - target_counts)[query_images[queries]]
        )
        is_target = ~all_targets.ignored[indices]
        queries, indices = queries[is_target], indices[is_target]

        positive = torch.zeros(len(predictions), dtype=torch.bool).index_fill(0, queries, True)
        positive = copy_to_device(positive, device)
        negative = copy_to_device(all_matches == UNMATCHED, device)
        if all_targets.ignored.any():
            regions = copy_to_device(all_targets.bboxes[all_targets.ignored], device)
            same_image = query_images[:, None] == target_images[all_targets.ignored]
            iof = bbox_overlaps(predictions.bboxes.detach(), regions, mode="iof")
            is_ignored = (iof > self.ignore_iof_threshold) & copy_to_device(same_image, device)
            negative = negative & ~is_ignored.any(1)
        focal = self.loss_cls(predictions.scores, positive[:, None].expand_as(predictions.scores))
        losses = {"loss_cls": (focal.mean(1) * (positive | negative)).sum()}

        queries = copy_to_device(queries, device)
        for name, loss in self.geometry.items():
            get_field = COMPARED_FIELDS[name]
            expected = copy_to_device(get_field(all_targets)[indices], device)
            losses[name] = loss(get_field(predictions)[queries], expected)
        return losses


def _copy_tensors(instances: InstanceData, device: torch.device | None = None) -> InstanceData:
    """Return the fields that are tensors, on `device` or else where they are."""
    tensors = {name: each for name, each in instances.items() if isinstance(each, Tensor)}
    if device is not None:
        tensors = {name: copy_to_device(tensor, device) for name, tensor in tensors.items()}
    return InstanceData(**tensors)


def prefix_losses(prefix: str, losses: dict[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: loss for name, loss in losses.items()}


def merge_layer_losses(layers: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Name the losses of auxiliary layers as mmdet does: ``d0.loss_cls`` and so on."""
    merged: dict[str, Tensor] = {}
    for index, losses in enumerate(layers[:-1]):
        merged |= prefix_losses(f"d{index}.", losses)
    return merged | layers[-1]


def normalize_losses(
    terms: Iterable[dict[str, Tensor]], targets: Sequence[InstanceData]
) -> dict[str, Tensor]:
    """Sum losses by name, and divide by the number of targets that are not ignored.

    That number is averaged over processes, and is at least 1.
    """
    totals: dict[str, Tensor] = {}
    for losses in terms:
        for name, loss in losses.items():
            totals[name] = totals.get(name, 0) + loss
    count = torch.cat([~each.ignored for each in targets]).float().sum()
    count = reduce_mean(copy_to_device(count, next(iter(totals.values())).device)).clamp(min=1)
    return {name: total / count for name, total in totals.items()}
