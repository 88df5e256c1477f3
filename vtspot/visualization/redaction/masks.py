"""The masks of each frame, and the styles that they are drawn in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite

import cv2
import numpy as np

from vtspot.errors import UsageError
from vtspot.geometry.polygons import expand_polygon, get_bounds, get_enclosing_quad, get_thickness
from vtspot.structures import Frame, Span, Track

from .trajectory import MAX_GAP, Trajectory, TrajectoryIndex

#: Pixels added to every padding, for the detector's error on small text.
MIN_PADDING_PIXELS = 2.0


def _fill_patch(patch: np.ndarray, text_height: float) -> np.ndarray:
    return np.zeros_like(patch)


def _average_blocks(patch: np.ndarray, text_height: float) -> np.ndarray:
    """Keep one sample for each square of the text's height, too few to tell characters apart."""
    size = [max(int(side / text_height), 1) for side in patch.shape[1::-1]]
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def _pixelate_patch(patch: np.ndarray, text_height: float) -> np.ndarray:
    blocks = _average_blocks(patch, text_height)
    return cv2.resize(blocks, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _blur_patch(patch: np.ndarray, text_height: float) -> np.ndarray:
    # A convolution alone could be inverted, so the blur starts from the pixelated patch.
    kernel_size = max(round(text_height), 1)
    return cv2.blur(_pixelate_patch(patch, text_height), (kernel_size, kernel_size))


#: Each maps a BGR patch (H, W, 3) and its text's height in pixels to the patch that replaces it.
STYLES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "fill": _fill_patch,
    "pixelate": _pixelate_patch,
    "blur": _blur_patch,
}


@dataclass(frozen=True)
class MaskOptions:
    """The style and the extent of the masks.

    Attributes:
        style: ``fill`` (opaque black), ``pixelate`` or ``blur``.
        padding: The margin on each side of the text, in text heights.
        time_padding: Seconds for which a mask precedes and outlasts its text.
    """

    style: str = "fill"
    padding: float = 0.4
    time_padding: float = 0.4

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise UsageError(f"style is {self.style!r}; choose from {', '.join(STYLES)}")
        for name in ("padding", "time_padding"):
            if not (isfinite(value := getattr(self, name)) and value >= 0):
                raise UsageError(f"{name} is {value}, but must be 0 or more")


def redact_frames(
    frames: Iterable[Frame], tracks: Sequence[Track], options: MaskOptions
) -> Iterator[Frame]:
    """Yield the frames with every track covered."""
    pending = [Trajectory(track) for track in (*tracks, *_bridge_tracks(tracks))]
    pending.sort(key=lambda trajectory: -trajectory.track.start)
    active: list[tuple[Trajectory, _BorderContacts]] = []
    for frame in frames:
        while pending and pending[-1].track.start - options.time_padding < frame.end:
            trajectory = pending.pop()
            contacts = _BorderContacts(trajectory.track.spans, frame.image.shape[1::-1])
            active.append((trajectory, contacts))
        active = [each for each in active if each[0].track.end + options.time_padding > frame.start]
        image = frame.image.copy()
        for trajectory, contacts in active:
            if polygons := _collect_polygons(trajectory, frame, options.time_padding):
                polygons += contacts.get_polygons(frame.start, options.time_padding)
                _draw_mask(image, polygons, options)
        yield Frame(frame.index, frame.start, frame.end, image)


class _BorderContacts:
    """The spans in which a track is within one text height of each side of the frame.

    More characters can follow text that enters the frame, and its polygon lacks them until it is
    detected again.
    """

    def __init__(self, spans: Sequence[Span], frame_size: Sequence[int]) -> None:
        self._spans = spans
        self._starts, self._ends = np.array([(span.start, span.end) for span in spans]).T
        boxes = np.array([get_bounds(span.polygon) for span in spans])
        self._margins = np.hstack([boxes[:, :2], frame_size - boxes[:, 2:]])  # (N, 4)
        heights = np.array([get_thickness(get_enclosing_quad(span.polygon)) for span in spans])
        self._is_contact = self._margins < heights[:, None]

    def get_polygons(self, time: float, time_padding: float) -> list[np.ndarray]:
        """Return for each side an earlier polygon that extends the mask at `time` to that side.

        A contact counts for `time_padding` seconds, and `MAX_GAP` longer if another follows.
        """
        window = MAX_GAP + time_padding
        first = np.searchsorted(self._ends, time - window)
        current, last = np.searchsorted(self._starts, [time - 1e-4, time + window])
        polygons = []
        for side in np.flatnonzero(self._is_contact[first:current].any(axis=0)):
            indices = first + np.flatnonzero(self._is_contact[first:current, side])
            is_recent = time - self._ends[indices[-1]] < time_padding - 1e-4
            if is_recent or self._is_contact[current:last, side].any():
                index = indices[self._margins[indices, side].argmin()]
                polygons.append(self._spans[index].polygon)
        return polygons


def _bridge_tracks(tracks: Sequence[Track]) -> Iterator[Track]:
    """Yield a track with a gap from the end of each track to the start of each successor."""
    index = TrajectoryIndex(tracks)
    for trajectory in index.trajectories:
        last_span = trajectory.track.spans[-1]
        for other in index.find_linked(trajectory):
            if other.track.start > last_span.end:
                yield Track(0, spans=[last_span, other.track.spans[0]])


def _collect_polygons(
    trajectory: Trajectory, frame: Frame, time_padding: float
) -> list[np.ndarray]:
    """Return the polygons whose convex hull holds the text in a frame."""
    # The frames before and after count too, for motion blur and for a tracker that lags.
    margin = min((frame.end - frame.start) / 2, time_padding) - 1e-4
    polygons = [s.polygon for s in trajectory.get_spans(frame.start - margin, frame.end + margin)]
    center_time = (frame.start + frame.end) / 2
    previous, following = trajectory.get_neighbors(center_time)
    if previous is not None and center_time < previous.end:
        return [previous.polygon, *polygons]
    if _is_bridged(previous, following):
        return [span.polygon for span in (previous, following) if span]
    if previous is not None and center_time - previous.end < time_padding:
        polygons += [previous.polygon, trajectory.extrapolate_forward(previous, frame.start)]
    if following is not None and following.start - center_time < time_padding:
        polygons += [following.polygon, trajectory.extrapolate_backward(following, frame.start)]
    return polygons


def _is_bridged(previous: Span | None, following: Span | None) -> bool:
    if previous is None or following is None:
        return False
    return following.start - previous.end <= MAX_GAP + 1e-3


def _draw_mask(image: np.ndarray, polygons: Sequence[np.ndarray], options: MaskOptions) -> None:
    """Replace the pixels of `image` in the convex hull of the padded polygons."""
    padded, text_height = [], 1.0
    for polygon in polygons:
        # Edited results can have any vertex count, and only an even one has a top and a bottom.
        paired = get_enclosing_quad(polygon) if len(polygon) % 2 else polygon
        height = max(get_thickness(paired), 1.0)
        padded += [paired, expand_polygon(paired, options.padding + MIN_PADDING_PIXELS / height)]
        text_height = max(text_height, height)
    hull = cv2.convexHull(np.concatenate(padded).round().astype(np.int32))[:, 0]
    left, top = np.maximum(hull.min(axis=0), 0)
    right, bottom = np.maximum(hull.max(axis=0) + 1, 0)
    patch = image[top:bottom, left:right]
    if patch.size:
        mask = np.zeros(patch.shape[:2], np.uint8)
        cv2.fillConvexPoly(mask, np.int32(hull - (left, top)), 1)
        np.copyto(patch, STYLES[options.style](patch, text_height), where=mask[..., None] > 0)
