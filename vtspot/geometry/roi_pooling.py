"""Rotated RoI align as a weighted sum of a feature map's cells.

The result equals upsampling the map to the image's size and pooling it with mmcv's
``RoIAlignRotated(aligned=False, clockwise=True)``, but the upsampled map is never built. Boxes are
those of :mod:`vtspot.geometry.rotated`. Sizes are heights and widths.
"""

from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

type Size = tuple[int, int]


def build_pooling_matrix(
    boxes: np.ndarray, bins: Size, image_size: Size, map_size: Size
) -> csr_matrix:
    """Return the matrix (N * rows * columns of `bins`, cells of the map) for N > 0 boxes (N, 5)."""
    from scipy import sparse  # Slow to import, and only TransDETR needs it.

    bin_count, blocks = bins[0] * bins[1], []
    for box, grid in zip(boxes.astype(np.float64), get_bin_grids(boxes, bins)):
        samples = np.arange(bin_count * grid.prod())
        cells, weights = compute_taps(
            np, box[None], grid[None], samples, bins, image_size, map_size
        )
        offsets = np.arange(bin_count + 1) * (cells.size // bin_count)
        shape = bin_count, map_size[0] * map_size[1]
        blocks.append(sparse.csr_matrix((weights.ravel(), cells.ravel(), offsets), shape))
        blocks[-1].sum_duplicates()
    return sparse.vstack(blocks, "csr", np.float32)


def get_bin_grids(boxes: np.ndarray, bins: Size) -> np.ndarray:
    """Return the rows and columns (N, 2) of samples in each bin of each box: one per pixel."""
    sizes = np.maximum(boxes[:, 3:1:-1], 1).astype(np.float32)
    return np.ceil(sizes / np.array(bins, np.float32)).astype(np.int64)


def compute_taps(
    xp: ModuleType,
    boxes: Any,
    grids: Any,
    samples: Any,
    bins: Size,
    image_size: Size,
    map_size: Size,
) -> tuple[Any, Any]:
    """Return the cell indices (M, 9) of M samples, and their weights (M, 9) in the samples' bins.

    Args:
        xp: The array library, ``numpy`` or ``torch``.
        boxes, grids: (M, 5) and (M, 2) each sample's box and bin grid, or one row for all.
        samples: (M,) each sample's index within its box, counted bin by bin.
    """
    x, y, width, height, angle = boxes.T
    grid_rows, grid_columns = grids.T
    samples_per_bin = grid_rows * grid_columns
    bin_index, index_in_bin = samples // samples_per_bin, samples % samples_per_bin
    row = bin_index // bins[1] + (index_in_bin // grid_columns + 0.5) / grid_rows
    column = bin_index % bins[1] + (index_in_bin % grid_columns + 0.5) / grid_columns
    down = (row / bins[0] - 0.5) * height.clip(min=1)
    along = (column / bins[1] - 0.5) * width.clip(min=1)
    cos, sin = xp.cos(angle), xp.sin(angle)
    ys, y_weights = _compute_axis_taps(xp, y + along * sin + down * cos, image_size[0], map_size[0])
    xs, x_weights = _compute_axis_taps(xp, x + along * cos - down * sin, image_size[1], map_size[1])
    cells = ys[:, :, None] * map_size[1] + xs[:, None]
    weights = y_weights[:, :, None] * x_weights[:, None] / samples_per_bin[:, None, None]
    return cells.reshape(-1, 9), weights.reshape(-1, 9)


def _compute_axis_taps(
    xp: ModuleType, positions: Any, pixel_count: int, cell_count: int
) -> tuple[Any, Any]:
    """Return, along one axis, the three cells (M, 3) under each position, and their weights."""
    steps = xp.arange(3, device=positions.device)
    is_inside = (positions >= -1) & (positions <= pixel_count)
    positions = positions.clip(0, pixel_count - 1)[:, None]
    pixels = xp.floor(positions) + steps[:2]
    centers = ((pixels + 0.5) * cell_count / pixel_count - 0.5).clip(0, cell_count - 1)
    cells = xp.asarray(centers[:, :1], dtype=xp.int64) + steps
    upsampling_weights = (1 - abs(centers[:, :, None] - cells[:, None])).clip(min=0)
    weights = ((1 - abs(positions - pixels))[:, :, None] * upsampling_weights).sum(1)
    return cells.clip(max=cell_count - 1), weights * is_inside[:, None]
