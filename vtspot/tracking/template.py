"""The appearance of a text in one frame, and its alignment to other frames."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vtspot.geometry.polygons import (
    expand_polygon,
    get_enclosing_quad,
    get_text_size,
    rotate_vertices,
    transform_points,
)

from .pyramid import FramePyramid

#: Rows of a template: enough to tell one digit from another.
_ROWS = 24
#: Columns of a cell. A window of two cells is about one character wide.
_CELL = _ROWS // 4
_MAX_CELLS = 300
#: A patch with less than this fraction of the template's contrast is a compression residue.
_MIN_CONTRAST = 0.2
#: Damping of the linear part and of the translation in a Lucas-Kanade step. It keeps a single
#: stroke, or text that is partly occluded, from being stretched.
_LINEAR_DAMPING, _TRANSLATION_DAMPING = 0.03, 0.001
#: Grey levels by which compression changes static pixels.
_PIXEL_NOISE = 6
_EPSILON = 1e-4
_IDENTITY, _HALF_PIXEL = np.eye(2, 3), np.array([0, 0, 0.5])


class Alignment(NamedTuple):
    """A template placed on a frame.

    Attributes:
        pose: The affine map (2, 3) from the template's pixels to the frame's.
        patch: The frame's pixels under the template.
        similarity: The NCC of their gradients: 1 for the same image, near 0 for an unrelated one.
        distances: (W,) the dissimilarity of each character-wide window, from 0 to about 1.
        contrast: The strength of the patch's gradients, as a multiple of the template's.
    """

    pose: np.ndarray
    patch: np.ndarray
    similarity: float
    distances: np.ndarray
    contrast: float


class Template:
    """The pixels of a polygon in one frame. Aligning to them, not frame to frame, cannot drift.

    Attributes:
        origin: The alignment in that frame.
        sharpness: The RMS gradient, which is higher for sharper text and for more contrast.
    """

    def __init__(self, pyramid: FramePyramid, polygon: np.ndarray) -> None:
        quad = get_enclosing_quad(polygon)
        length, height = get_text_size(quad)
        quad = rotate_vertices(quad, 1) if height > length else quad
        # One cell past each end, so that a character added there is a change too.
        quad = expand_polygon(quad, 0, _CELL / _ROWS)
        height, length = sorted(max(side, 2) for side in get_text_size(quad))
        columns = _CELL * min(round(length / height * _ROWS / _CELL), _MAX_CELLS)
        self.size = np.array([columns, _ROWS])
        along, across = (quad[1] - quad[0]) / columns, (quad[3] - quad[0]) / _ROWS
        pose = np.column_stack([along, across, quad[0] + (along + across) / 2]).astype(float)
        pose[:, :2] += _EPSILON * np.eye(2)  # A polygon with no area must not make this singular.
        self._anchors = np.array([[columns * index / 4, _ROWS / 2, 1] for index in (1, 2, 3)])
        # From pixels to fractions of the template, measured from its centre.
        self._normalization = np.array([[1 / columns, 0, -0.5], [0, 1 / _ROWS, -0.5]])
        self._level = max(int(np.log2(height / _ROWS) + 0.5), 0)
        self._polygon = transform_points(polygon, cv2.invertAffineTransform(pose))
        # Luma, unless the text has more contrast in colour.
        patches = [self._sample_patch(pyramid, pose, channel) for channel in range(3)]
        self._channel = int(np.argmax([cv2.norm(_compute_gradients(one)) for one in patches]))
        self._patch = patches[self._channel]
        self._gradients = _compute_gradients(self._patch)
        self._norm = max(cv2.norm(self._gradients), 1.0)
        energies = _sum_windows(self._gradients) / self._norm**2
        # Blank windows are measured against an average one, or their noise would count as change.
        self._window_scales = 2 * np.maximum(energies, max(energies.mean(), _EPSILON))
        self.origin = Alignment(pose, self._patch, 1.0, np.zeros_like(energies), 1.0)
        self.sharpness = self._norm / np.sqrt(self._patch.size)

    def get_polygon(self, pose: np.ndarray) -> np.ndarray:
        return transform_points(self._polygon, pose)

    def get_anchors(self, pose: np.ndarray) -> np.ndarray:
        """Return three points (3, 2) of the frame along the text, at which to measure flow."""
        return self._anchors @ pose.T

    def find_windows_inside(self, pose: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
        """Return which windows (W,) of `distances` have both ends inside the frame."""
        points = np.arange(0, self.size[0] + 1, _CELL)[:, None] * pose[:, 0]
        points += pose[:, 1:] @ (_ROWS / 2, 1)
        is_inside = ((points > 0) & (points < frame_size)).all(axis=1)
        return is_inside[:-2] & is_inside[2:]

    def is_unchanged(self, pyramid: FramePyramid, alignment: Alignment) -> bool:
        """Whether a frame still has an alignment's patch. This is faster than :meth:`match`."""
        patch = self._sample_patch(pyramid, alignment.pose, self._channel)
        return cv2.norm(patch, alignment.patch, cv2.NORM_INF) < _PIXEL_NOISE

    def match(self, pyramid: FramePyramid, pose: np.ndarray) -> Alignment:
        """Compare the template with a frame at a given pose."""
        patch = self._sample_patch(pyramid, pose, self._channel)
        gradients = _compute_gradients(patch)
        norm = max(cv2.norm(gradients), 1.0)
        error = cv2.addWeighted(gradients, 1 / norm, self._gradients, -1 / self._norm, 0)
        contrast = norm / self._norm
        similarity = (1 - cv2.norm(error) ** 2 / 2) * min(contrast / _MIN_CONTRAST, 1)
        distances = _sum_windows(error) / self._window_scales
        return Alignment(pose, patch, similarity, distances, contrast)

    def refine(self, pyramid: FramePyramid, alignment: Alignment) -> Alignment:
        """Return an alignment that is one inverse-compositional step better, or the same one."""
        gain = 1 / max(alignment.contrast, _MIN_CONTRAST)
        residual = cv2.addWeighted(alignment.patch, gain, self._patch, -1, 0)
        # Not a matrix product: BLAS would share it among threads, which then spin on every core.
        step = np.einsum("ijk,k->ij", self._solver, residual.ravel())  # (2, 3)
        warp = _IDENTITY + compose_affine(step, self._normalization)
        pose = compose_affine(alignment.pose, cv2.invertAffineTransform(warp))
        if cv2.norm(step, cv2.NORM_INF) < 0.5:  # Less than half a pixel is not worth a new match.
            return alignment._replace(pose=pose)
        refined = self.match(pyramid, pose)
        return refined if refined.similarity > alignment.similarity else alignment

    def search(self, pyramid: FramePyramid, pose: np.ndarray) -> np.ndarray:
        """Return the best pose within a few text heights, for motion too fast for optical flow."""
        radius = np.array([3 * _ROWS, _ROWS])
        corner = translate_pose(pose, -pose[:, :2] @ radius)
        window = self._sample_patch(pyramid, corner, self._channel, 2 * radius)
        best = cv2.minMaxLoc(cv2.matchTemplate(window, self._patch, cv2.TM_CCOEFF_NORMED))[3]
        return translate_pose(corner, pose[:, :2] @ best)

    @cached_property
    def _solver(self) -> np.ndarray:
        """The map (2, 3, pixels) from a patch's residual to the affine step that explains it."""
        columns, rows = self.size
        x, y = (np.linspace(-0.5, 0.5, count, dtype=np.float32) for count in (columns, rows))
        slopes = self._gradients.reshape(2, rows, columns) / 8  # The Sobel kernel's gain.
        jacobian = np.stack([slopes * x, slopes * y[:, None], slopes], axis=1).reshape(6, -1)
        # A change of brightness or contrast is no motion.
        jacobian -= jacobian.mean(axis=1, keepdims=True)
        shading = cv2.normalize(self._patch - self._patch.mean(), None).ravel()
        jacobian -= np.outer(np.einsum("ik,k->i", jacobian, shading), shading)
        hessian = np.einsum("ik,jk->ij", jacobian, jacobian)
        damping = np.diag([_LINEAR_DAMPING, _LINEAR_DAMPING, _TRANSLATION_DAMPING] * 2)
        inverse = cv2.invert(hessian + (np.trace(hessian) + 1) * damping)[1].astype(np.float32)
        return np.einsum("ij,jk->ik", inverse, jacobian).reshape(2, 3, -1)

    def _sample_patch(
        self, pyramid: FramePyramid, pose: np.ndarray, channel: int, padding: np.ndarray | int = 0
    ) -> np.ndarray:
        level = max(self._level, 1) if channel else self._level
        matrix = (pose - _HALF_PIXEL) / 2**level  # OpenCV counts from pixel centres.
        plane, size = pyramid.get_plane(level, channel), (self.size + padding).tolist()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(plane, matrix, size, None, flags, cv2.BORDER_REPLICATE)
        return patch.astype(np.float32)


def compose_affine(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Return the affine map (2, 3) that applies `inner` and then `outer`."""
    return translate_pose(outer[:, :2] @ inner, outer[:, 2])


def translate_pose(pose: np.ndarray, offset: np.ndarray) -> np.ndarray:
    translated = pose.copy()
    translated[:, 2] += offset
    return translated


def _compute_gradients(patch: np.ndarray) -> np.ndarray:
    """Return the horizontal gradients above the vertical ones, (2 * rows, columns)."""
    return cv2.vconcat([cv2.Sobel(patch, -1, 1, 0), cv2.Sobel(patch, -1, 0, 1)])


def _sum_windows(values: np.ndarray) -> np.ndarray:
    """Sum the squares of (rows, columns) over windows of two cells, with a stride of one."""
    cells = np.einsum("ij,ij->j", values, values).reshape(-1, _CELL).sum(axis=1)
    return cells[:-1] + cells[1:]
