"""A frame at several resolutions, and the optical flow between two frames."""

from typing import NamedTuple

import cv2
import numpy as np

from vtspot.structures import Frame, Span

#: Flow is measured on the first level with no more pixels than this. Templates then refine it.
_FLOW_PIXELS = 64_000
_THUMBNAIL_PIXELS = _FLOW_PIXELS // 16
#: A cut changes the thumbnail by this many grey levels on average, and leaves a lower NCC.
_CUT_DIFFERENCE, _CUT_SIMILARITY = 8, 0.7
#: The side of the Lucas-Kanade window, in pixels of the flow level.
_FLOW_WINDOW = 9
#: Camera motion is measured at so many points along each axis.
_GRID_SIZE = 6


class Timestamp(NamedTuple):
    """A frame's index, and the start and end of its presentation in seconds."""

    frame: int
    start: float
    end: float

    def to_span(self, polygon: np.ndarray) -> Span:
        return Span(self.frame, self.frame, polygon, self.start, self.end)


class FramePyramid:
    """A frame's planes, downscaled on demand. It is all that is kept of a past frame.

    Args:
        previous: The pyramid of the frame before, if there is one.

    Attributes:
        starts_shot: Whether this is the first frame, or the first one after a cut.
        is_timed: False where the frame's times are made up; see :class:`Frame`.
    """

    def __init__(self, frame: Frame, previous: FramePyramid | None = None) -> None:
        self.timestamp = Timestamp(frame.index, frame.start, frame.end)
        self.is_timed = frame.timed
        luma, *chroma = frame.planes()
        self.size: tuple[int, int] = luma.shape[1], luma.shape[0]
        self._planes = {(0, 0): luma, (1, 1): chroma[0], (1, 2): chroma[1]}
        self.starts_shot = previous is None or _detect_cut(previous, self)

    def get_plane(self, level: int, channel: int = 0) -> np.ndarray:
        """Return luma downscaled by ``2 ** level``, or as channel 1 or 2 chroma, from level 1."""
        if (level, channel) not in self._planes:
            self._planes[level, channel] = cv2.pyrDown(self.get_plane(level - 1, channel))
        return self._planes[level, channel]

    def find_level(self, max_pixels: int) -> int:
        """Return the first level that has no more than `max_pixels`."""
        return max(int(np.ceil(np.log2(self.size[0] * self.size[1] / max_pixels) / 2)), 0)


def _detect_cut(before: FramePyramid, after: FramePyramid) -> bool:
    first, second = (one.get_plane(one.find_level(_THUMBNAIL_PIXELS)) for one in (before, after))
    if cv2.norm(first, second, cv2.NORM_L1) < _CUT_DIFFERENCE * first.size:
        return False
    # An exposure change or a fast pan is no cut: the centre still matches somewhere.
    rows, columns = np.array(first.shape) // 8
    centre = second[rows : len(second) - rows, columns : second.shape[1] - columns]
    similarity = cv2.matchTemplate(first, centre, cv2.TM_CCOEFF_NORMED).max()
    return bool(centre.std() < 2 or similarity < _CUT_SIMILARITY)


def compute_sparse_flow(
    source: FramePyramid, target: FramePyramid, points: np.ndarray, window: int = _FLOW_WINDOW
) -> np.ndarray:
    """Return the displacements of points (..., 2), by pyramidal Lucas-Kanade. NaN where lost."""
    level = source.find_level(_FLOW_PIXELS)
    starts = np.float32(points.reshape(-1, 2) / 2**level)
    planes = source.get_plane(level), target.get_plane(level)
    ends, status, _ = cv2.calcOpticalFlowPyrLK(*planes, starts, None, winSize=(window, window))
    return np.where(status == 1, (ends - starts) * 2**level, np.nan).reshape(points.shape)


def estimate_camera_motion(source: FramePyramid, target: FramePyramid) -> np.ndarray:
    """Return the similarity transform (2, 3) that moves most of the image."""
    axes = [(np.arange(_GRID_SIZE) + 0.5) * side / _GRID_SIZE for side in source.size]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    # A wider window, since not all points lie on texture.
    moved = points + compute_sparse_flow(source, target, points, 2 * _FLOW_WINDOW + 1)
    is_valid = np.isfinite(moved[:, 0])
    if is_valid.sum() < _GRID_SIZE:
        return np.eye(2, 3)
    matrix = cv2.estimateAffinePartial2D(points[is_valid], moved[is_valid])[0]
    return np.eye(2, 3) if matrix is None else matrix


def compute_dense_flow(source: FramePyramid, target: FramePyramid) -> np.ndarray:
    """Return displacements on a coarse grid (h, w, 2), in fractions of the width and height."""
    level = source.find_level(_FLOW_PIXELS)
    planes = [pyramid.get_plane(level) for pyramid in (source, target)]
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(1)
    # The solver needs room for its coarsest patches, which a ticker's strip lacks.
    rows, columns = planes[0].shape
    min_side = solver.getPatchSize() ** 2
    margins = (0, max(min_side - rows, 0), 0, max(min_side - columns, 0))
    planes = [cv2.copyMakeBorder(plane, *margins, cv2.BORDER_REPLICATE) for plane in planes]
    return solver.calc(*planes, None)[:rows, :columns] / np.array([columns, rows], np.float32)
