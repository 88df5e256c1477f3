"""Rotated RoI align on a map that is upsampled to the image, without upsampling it.

See :mod:`vtspot.geometry.roi_pooling`. A weighted sum of a map's cells is an embedding bag, which
has a fast gradient on every device.
"""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from vtspot.geometry.roi_pooling import Size, build_pooling_matrix, compute_taps, get_bin_grids

from .device import copy_to_device


def pool_rotated_boxes(features: Tensor, image_size: Size, boxes: np.ndarray, bins: Size) -> Tensor:
    """Return (N, C, rows, columns) of a map (1, C, h, w), within N > 0 boxes (N, 5) in pixels."""
    cells, map_size = features[0].flatten(1).T, features.shape[2:]
    if features.is_cpu:
        return pool_with_matrix(
            build_pooling_matrix(boxes, bins, image_size, map_size), cells, bins
        )

    grids = get_bin_grids(boxes, bins)
    bin_sample_counts = grids.prod(1).repeat(bins[0] * bins[1])
    box_sample_counts = bin_sample_counts.reshape(len(boxes), -1).sum(1)
    sample_count = int(box_sample_counts.sum())
    arrays = boxes, grids, box_sample_counts, bin_sample_counts
    device_boxes, device_grids, box_counts, bin_counts = (
        copy_to_device(a, features.device) for a in arrays
    )
    # With `output_size`, the GPU need not report the result's length.
    owners = torch.repeat_interleave(box_counts, output_size=sample_count)
    box_starts = box_counts.cumsum(0) - box_counts
    sample_indices = torch.arange(sample_count, device=features.device) - box_starts[owners]
    indices, weights = compute_taps(
        torch,
        device_boxes[owners].float(),
        device_grids[owners],
        sample_indices,
        bins,
        image_size,
        map_size,
    )
    offsets = (bin_counts.cumsum(0) - bin_counts) * indices.shape[1]
    return _sum_cells(cells, indices.flatten(), offsets, weights.flatten(), bins)


def pool_with_matrix(matrix: sparse.csr_matrix, cells: Tensor, bins: Size) -> Tensor:
    """Multiply a pooling matrix by cells (K, C) on a CPU, and return (N, C, rows, columns)."""
    indices = torch.from_numpy(matrix.indices).long()
    offsets = torch.from_numpy(matrix.indptr[:-1]).long()
    return _sum_cells(cells, indices, offsets, torch.from_numpy(matrix.data), bins)


def _sum_cells(
    cells: Tensor, indices: Tensor, offsets: Tensor, weights: Tensor, bins: Size
) -> Tensor:
    table = cells.float().contiguous()
    pooled = F.embedding_bag(indices, table, offsets, mode="sum", per_sample_weights=weights)
    return pooled.unflatten(0, (-1, *bins)).permute(0, 3, 1, 2)
