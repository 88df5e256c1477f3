"""The geometry and the proposals of the nano models."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.models.samples import make_sample
from vtspot.datasets.targets import build_targets
from vtspot.geometry.control_points import to_vertices
from vtspot.geometry.polygons import rectangle, rotate_vertices
from vtspot.geometry.rotated import boxes_to_polygons
from vtspot.models.heads import PeakProposals
from vtspot.models.heads.box_queries import _get_enclosing_boxes, _refine_boxes
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.polygons import get_grid_points, get_squared_distances, pool_polygons
from vtspot.models.layers.sizes import LayerSizes


@pytest.mark.parametrize("count", [4, 10])
def test_grid_points_run_in_reading_direction(count):
    upside_down = torch.tensor(to_vertices(rotate_vertices(rectangle(2, 4, 8, 6), 2), count))
    expected = [[[x, y] for x in (7, 5, 3)] for y in (5.5, 4.5)]
    np.testing.assert_allclose(get_grid_points(upside_down, 2, 3), expected, atol=1e-5)


def test_polygon_along_the_edges_of_cells_gives_those_cells():
    maps = torch.arange(40.0).view(1, 1, 5, 8)
    pooled = pool_polygons(maps, torch.tensor(rectangle(2, 1, 6, 3))[None, None], (2, 4))
    torch.testing.assert_close(pooled, maps[..., 1:3, 2:6])


def test_distances_count_lengths_along_a_text_and_heights_across_it():
    downwards = torch.tensor(rotate_vertices(rectangle(4, 0, 6, 10), 1))[None]
    points = torch.tensor([[5.0, 5], [5, 10], [7, 5]])
    np.testing.assert_allclose(get_squared_distances(downwards, points), [[0, 0.25, 1]], atol=1e-6)


def test_polygon_that_is_a_point_is_near_to_that_point_only():
    distances = get_squared_distances(torch.full((1, 4, 2), 5.0), torch.tensor([[5.0, 5], [8, 9]]))
    assert distances.tolist() == [[0, 25]]


@given(st.floats(1, 50), st.floats(1, 9), st.floats(-3.1, 3.1))
def test_box_is_recovered_from_its_corners(width, height, angle):
    box = np.array([[20, 30, width, height, angle]], np.float32)
    np.testing.assert_allclose(
        _get_enclosing_boxes(torch.tensor(boxes_to_polygons(box))), box, atol=1e-3
    )


def test_box_moves_in_its_own_frame():
    moved = _refine_boxes(
        torch.tensor([[9, 9, 8, 2, np.pi / 2]]), torch.tensor([[0.5, 0, 0, 0, 0.4]])
    )
    np.testing.assert_allclose(moved, [[9, 10, 8, 2, np.pi / 2 + 0.1]], atol=1e-5)


def make_proposals(heat):
    """Return proposals whose heat map is the given logits (h, w), and their memory."""
    proposals = PeakProposals(LayerSizes(embed_dims=2), 3, 3, 4)
    proposals.heat_head.forward = lambda tokens: tokens[..., :1]
    maps = heat.expand(1, 2, -1, -1)
    shapes, ratios = torch.tensor([heat.shape]), torch.ones(1, 1, 2)
    return proposals, Memory(maps.flatten(2).transpose(1, 2), None, shapes, ratios, None, maps)


def test_each_peak_is_proposed_once_and_non_maxima_are_suppressed():
    heat = torch.full((6, 12), -9.0)
    heat[1, 2:6], heat[3, 3] = torch.tensor([3, 4, 3, 3.5]), 1
    proposals, memory = make_proposals(heat)
    predictions = proposals(memory)
    assert predictions.logits[0].tolist() == [4, 1, -9]
    assert predictions.polygons[0, :2, 0].tolist() == [[3.5, 1.5], [3.5, 3.5]]


@pytest.mark.parametrize(
    ("peak", "ignored", "expected"), [(9, False, 0), (-4, False, 3.875), (4, True, 0)]
)
def test_heat_target_peaks_at_the_center_of_a_word_unless_that_is_ignored(peak, ignored, expected):
    heat = torch.full((6, 12), -20.0)
    heat[2, 5] = peak
    proposals, memory = make_proposals(heat)
    sample = make_sample((48, 96), [rectangle(12, 12, 76, 28)], ["a"], [ignored])
    losses = proposals.loss(memory, [build_targets(sample, proposals.target_builders).to_tensor()])
    # The focal loss of a miss is -log(p) (1 - p)^2, and p is sigmoid(-4).
    assert losses["loss_heat"].item() == pytest.approx(expected, abs=2e-3)
    # The untrained polygon is a point, 4 cells along and 1 across from each corner. Text is 2 high.
    assert losses["loss_outline"].item() == pytest.approx(0 if ignored else 4 * (4 + 1) / 2 / 2)
