"""Pairwise overlaps of two sets of polygons."""

from collections.abc import Sequence

import numpy as np
import shapely

Polygons = Sequence[np.ndarray] | np.ndarray


def to_shapes(polygons: Polygons, convex: bool = False) -> np.ndarray:
    """Return valid Shapely geometries (N,): the convex hulls, or the repaired polygons."""
    if len(polygons) == 0:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(polygons)), [len(polygon) for polygon in polygons])
    shapes = shapely.polygons(shapely.linearrings(np.concatenate(polygons), indices=owners))
    return shapely.convex_hull(shapes) if convex else shapely.make_valid(shapes)


class Overlap:
    """How each of N polygons overlaps each of M others. Empty shapes overlap nothing."""

    def __init__(self, first: Polygons, second: Polygons, convex: bool = False) -> None:
        rows, columns = to_shapes(first, convex), to_shapes(second, convex)
        self.first_areas = shapely.area(rows)[:, None]
        self.second_areas = shapely.area(columns)[None, :]
        self.intersection = np.zeros((len(rows), len(columns)))
        row, column = shapely.STRtree(columns).query(rows)
        intersections = shapely.intersection(rows[row], columns[column])
        self.intersection[row, column] = shapely.area(intersections)

    @property
    def iou(self) -> np.ndarray:
        """Intersection over union, (N, M)."""
        return self._divide_by(self.first_areas + self.second_areas - self.intersection)

    @property
    def iof_first(self) -> np.ndarray:
        """Intersection over the area of the first polygon, (N, M)."""
        return self._divide_by(self.first_areas)

    @property
    def iof_second(self) -> np.ndarray:
        """Intersection over the area of the second polygon, (N, M)."""
        return self._divide_by(self.second_areas)

    def _divide_by(self, areas: np.ndarray) -> np.ndarray:
        return self.intersection / np.maximum(areas, 1e-12)
