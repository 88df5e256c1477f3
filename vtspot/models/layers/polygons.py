"""Polygons (..., P, 2) as tensors: P / 2 points along the top, and as many back along the bottom.

Coordinates are in cells of the finest level, which are square and of one size in any image.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from vtspot.models.ops.device import copy_to_device


def split_sides(polygons: Tensor) -> tuple[Tensor, Tensor]:
    """Return the top and the bottom (..., P / 2, 2), both in reading direction."""
    half = int(polygons.shape[-2]) // 2
    return polygons[..., :half, :], polygons[..., half:, :].flip(-2)


def get_text_heights(polygons: Tensor) -> Tensor:
    """Return the mean distance (..., 1, 1) between top and bottom, and at least one cell."""
    top, bottom = split_sides(polygons)
    return (top - bottom).norm(dim=-1, keepdim=True).mean(-2, keepdim=True).clamp(min=1)


def get_grid_points(polygons: Tensor, rows: int, columns: int) -> Tensor:
    """Return the bin centers (..., rows, columns, 2) of a grid that is warped to each polygon."""
    top, bottom = split_sides(polygons)
    count = int(top.shape[-2])
    column_indices, row_indices, vertex_indices = (
        torch.arange(length, dtype=top.dtype, device=top.device)
        for length in (columns, rows, count)
    )
    along, down = (column_indices + 0.5) / columns, (row_indices + 0.5) / rows
    weights = (1 - (along[:, None] * (count - 1) - vertex_indices).abs()).clamp(min=0)
    # Not a matrix product, which autocast would run in 16 bits.
    top, bottom = ((weights[..., None] * side[..., None, :, :]).sum(-2) for side in (top, bottom))
    return top[..., None, :, :] + down[:, None, None] * (bottom - top)[..., None, :, :]


def sample_features(maps: Tensor, points: Tensor) -> Tensor:
    """Return the features (B, Q, K, C) of maps (B, C, h, w) at points (B, Q, K, 2)."""
    size = copy_to_device(torch._shape_as_tensor(maps)[[3, 2]].float(), points.device)
    features = F.grid_sample(maps.float(), 2 * points / size - 1, align_corners=False)
    return features.permute(0, 2, 3, 1)


def pool_polygons(maps: Tensor, polygons: Tensor, bins: tuple[int, int]) -> Tensor:
    """Return the rectified features (B * Q, C, rows, columns) within polygons (B, Q, P, 2)."""
    features = sample_features(maps, get_grid_points(polygons, *bins).flatten(2, 3))
    return features.reshape(-1, *bins, int(maps.shape[1])).permute(0, 3, 1, 2)


def get_reading_vectors(polygons: Tensor) -> Tensor:
    """Return the vector (..., 2) from the start of each text to its end."""
    top, bottom = split_sides(polygons)
    return (top[..., -1, :] + bottom[..., -1, :] - top[..., 0, :] - bottom[..., 0, :]) / 2


def get_squared_distances(polygons: Tensor, points: Tensor) -> Tensor:
    """Return the distances (..., N, K) from the centers of N polygons to points (..., K, 2).

    The unit is the text's length along the text, and its height across it.
    """
    vectors = get_reading_vectors(polygons)[..., None, :]
    length = vectors.norm(dim=-1)
    # A polygon of zero length is taken to read rightwards.
    cos, sin = (vectors / length[..., None].clamp(min=1e-6)).unbind(-1)
    cos = torch.where(length > 1e-6, cos, 1)
    x, y = (points[..., None, :, :] - get_grid_points(polygons, 1, 1)[..., 0, :, :]).unbind(-1)
    along, across = x * cos + y * sin, y * cos - x * sin
    return (along / length.clamp(min=1)) ** 2 + (across / get_text_heights(polygons)[..., 0]) ** 2


def get_attention_bias(polygons: Tensor) -> Tensor:
    """Return logits (..., N, N) that make each of N queries attend to those on its own text."""
    centers = get_grid_points(polygons, 1, 1)[..., 0, 0, :]
    return -4 * get_squared_distances(polygons, centers).clamp(max=10)
