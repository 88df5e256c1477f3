"""Encoder proposals that converge in minutes: peaks of a heat map, each with a coarse polygon.

Neither paper has them. Polygons are in cells, as in :mod:`vtspot.models.layers.polygons`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models.losses.gaussian_focal_loss import gaussian_focal_loss
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vtspot.datasets.targets import ProposalTargets
from vtspot.errors import UsageError
from vtspot.models.layers.encoder import Memory, flatten_map, get_cell_centers
from vtspot.models.layers.mlp import FP32MLP, PRIOR_LOGIT, build_offset_head
from vtspot.models.layers.polygons import get_grid_points, get_squared_distances, get_text_heights
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.ops.device import copy_to_device
from vtspot.registry import MODELS

# The rows and columns of the peak window. Lines of text lie closer than words do.
PEAK_WINDOW = 3, 5
# Subtracted from the logit of a cell that is no peak.
NON_PEAK_PENALTY = 30
# The standard deviation of the target Gaussian, as a fraction of a text's length and of its height.
SIGMA = 0.17
# The unit of the predicted offsets in cells, which keeps them near 1.
OFFSET_SCALE = 4


class Proposals(NamedTuple):
    """The highest peaks, in descending order.

    Attributes:
        features: (B, Q, C) their tokens.
        logits, polygons: (B, Q) and (B, Q, P, 2), detached.
    """

    features: Tensor
    logits: Tensor
    polygons: Tensor

    @property
    def initial_content(self) -> Tensor:
        """(B, Q, C + 1) features and scores, as a query's first content."""
        return torch.cat([self.features, 4 * self.logits.sigmoid()[..., None]], 2)


@MODELS.register_module()
class PeakProposals(nn.Module):
    """The guidance of the nano and small models.

    Args:
        sizes: Those of the model's layers.
        num_queries: The number of proposals kept, which limits the detections in an image.
        train_queries: The number kept in training. Fewer save time, and change little.
        num_points: P, which is even.
        turn_tall: Orient tall words along their long side, as TransDETR's boxes are.
        proposal_loss: Must be None: these proposals have their own loss.
    """

    def __init__(
        self,
        sizes: LayerSizes,
        num_queries: int,
        train_queries: int,
        num_points: int,
        turn_tall: bool = False,
        proposal_loss: dict | None = None,
    ) -> None:
        super().__init__()
        if proposal_loss is not None:
            raise UsageError("PeakProposals has its own loss; set model.proposal_loss=None")
        self.num_queries, self.train_queries = num_queries, train_queries
        self.num_points, width = num_points, sizes.embed_dims
        self.target_builders = [ProposalTargets(num_points, turn_tall)]
        self.heat_head = FP32MLP(width, width // 2, 1, num_layers=2)
        nn.init.constant_(self.heat_head.layers[-1].bias, PRIOR_LOGIT)
        self.outline_head = build_offset_head(width, 2 * num_points)

    def forward(self, memory: Memory) -> Proposals:
        tokens = flatten_map(memory.finest_output)
        with torch.no_grad():
            heat = self.heat_head(tokens)[..., 0]
            if memory.padding is not None:
                heat = heat.masked_fill(memory.padding[:, : heat.shape[1]], -NON_PEAK_PENALTY)
            heat = heat.reshape_as(memory.finest_output[:, :1])
            highest = F.max_pool2d(heat, PEAK_WINDOW, 1, [side // 2 for side in PEAK_WINDOW])
            ranks = torch.where(heat == highest, heat, heat - NON_PEAK_PENALTY).flatten(1)
            count = self.train_queries if self.training else self.num_queries
            logits, cells = ranks.topk(min(count, int(ranks.shape[1])))
        features = tokens.gather(1, cells[..., None].expand(-1, -1, int(tokens.shape[2])))
        centers = get_cell_centers(memory.finest_input[0, 0])[cells]
        polygons = self._predict_polygons(features, centers)
        return Proposals(features, logits.clamp(min=-10), polygons.detach())

    def _predict_polygons(self, features: Tensor, centers: Tensor) -> Tensor:
        offsets = self.outline_head(features).reshape(*features.shape[:-1], self.num_points, 2)
        return centers[..., None, :] + OFFSET_SCALE * offsets

    def get_gt_polygons(self, memory: Memory, targets: Sequence[InstanceData]) -> list[Tensor]:
        """Return each image's ground-truth polygons (N, P, 2), in cells."""
        sizes = memory.valid_sizes
        normalized = copy_to_device(torch.cat([gt.proposal_points for gt in targets]), sizes.device)
        by_image = normalized.split([len(gt) for gt in targets])
        return [points * size for points, size in zip(by_image, sizes)]

    def loss(
        self, memory: Memory, targets: Sequence[InstanceData], proposals: Proposals | None = None
    ) -> dict[str, Tensor]:
        """Return dense losses, summed over the texts that are not ignored."""
        tokens = flatten_map(memory.finest_output)
        centers = get_cell_centers(memory.finest_input[0, 0])
        heat = self.heat_head(tokens)[..., 0].sigmoid()
        # Padded to (B, N), with at least one row so that there is a maximum to take.
        gt_polygons = pad_sequence(self.get_gt_polygons(memory, targets), batch_first=True)
        gt_polygons = F.pad(gt_polygons, (0, 0, 0, 0, 0, 1))
        ignored, positive = (
            copy_to_device(F.pad(pad_sequence(flags, True), (0, 1))[..., None], heat.device)
            for flags in ([gt.ignored for gt in targets], [~gt.ignored for gt in targets])
        )
        distances = get_squared_distances(gt_polygons, centers)  # (B, N, cells)
        gt_centers = get_grid_points(gt_polygons, 1, 1)[:, :, 0]
        nearest = (gt_centers - centers).square().sum(3).argmin(2, keepdim=True)
        peaks = torch.zeros_like(distances, dtype=torch.bool).scatter_(2, nearest, positive)
        gaussians = torch.exp(-distances / (2 * SIGMA**2)).masked_fill(peaks, 1) * positive
        heat_weights = (~(ignored & (distances <= 0.25)).any(1) | peaks.any(1)).to(heat)
        # Each cell that may become the peak regresses the polygon.
        weights = gaussians * (gaussians > 0.3)
        images, texts, cells = weights.nonzero().T
        weights = weights[images, texts, cells] / weights.sum(2)[images, texts]
        expected = gt_polygons[images, texts]
        predicted = self._predict_polygons(tokens[images, cells], centers[cells])
        errors = ((predicted - expected).abs() / get_text_heights(expected)).mean((1, 2))
        heat_loss = gaussian_focal_loss(heat, gaussians.amax(1), heat_weights, reduction="sum")
        return {"loss_heat": heat_loss, "loss_outline": 4 * (errors * weights).sum()}
