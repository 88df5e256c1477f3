"""Motion models, which move polygons from frame to frame between inference passes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

import cv2
import numpy as np

from vtspot.geometry.polygons import get_thickness
from vtspot.ocr.regions import TEXT_HEIGHT
from vtspot.registry import SPOTTERS

from .pyramid import FramePyramid, compute_sparse_flow, estimate_camera_motion
from .template import Alignment, Template, compose_affine, translate_pose


@dataclass(frozen=True, eq=False)
class MotionState:
    """A text's polygon in one frame, and what its pixels say about it.

    Attributes:
        is_visible: Whether the text is there.
        is_located: Whether the frame's pixels confirm that.
        is_ambiguous: Whether it is not visible, but the pixels still resemble it.
        is_static: Whether it is fixed to the screen.
        similarity: How much it resembles its last detection, from 0 to 1.
        drift: Its difference from that detection, from 0 to 1: for static text, that of the most
            changed character.
        change: The abrupt appearance change of the most changed character in the last step.
        quality: Higher for text that is larger, sharper or has more contrast.
    """

    polygon: np.ndarray
    is_visible: bool = True
    is_located: bool = False
    is_ambiguous: bool = False
    is_static: bool = True
    similarity: float = 0.0
    drift: float = 1.0
    change: float = 0.0
    quality: float = 0.0


@SPOTTERS.register_module()
class MotionModel:
    """The null model: a polygon stays where it was detected, until a detection misses it."""

    def initialize(
        self, pyramid: FramePyramid, polygon: np.ndarray, previous: MotionState | None = None
    ) -> MotionState:
        """Return the state of a detection. `previous` is the state that it corrects."""
        return MotionState(polygon)

    def predict(
        self, states: Sequence[MotionState], source: FramePyramid, target: FramePyramid
    ) -> list[MotionState]:
        """Move states from one frame to the next, or to the one before."""
        is_backward = target.timestamp < source.timestamp
        return [self.mark_missed(state) if is_backward else state for state in states]

    def mark_missed(self, state: MotionState) -> MotionState:
        """Return the state of a text that an inference pass has shown to be gone."""
        return replace(state, is_visible=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class TemplateState(MotionState):
    """The state of :class:`TemplateMotionModel`.

    Attributes:
        velocity: The affine map (2, 3) from a point of the frame to its pixels per second.
        recent_changes: The appearance changes of the last two steps, abrupt or not.
        static_count: Frames since the text last moved.
        min_similarity: The similarity from which the text is visible in the next frame.
    """

    template: Template
    alignment: Alignment
    velocity: np.ndarray
    recent_changes: tuple[float, float]
    static_count: int
    min_similarity: float

    def predict_pose(self, interval: float) -> np.ndarray:
        """Return the pose after `interval` seconds at constant velocity."""
        return self.alignment.pose + compose_affine(self.velocity * interval, self.alignment.pose)


@SPOTTERS.register_module()
@dataclass
class TemplateMotionModel(MotionModel):
    """Aligns each text's template to the frame, from a constant velocity or else optical flow.

    Args:
        min_similarity: The NCC below which a text is lost.
        ambiguous_similarity: The NCC above which a lost text is worth a recognition in place.
        recovery_similarity: The NCC that a lost text needs to be visible again.
        similarity_tolerance: NCC differences below this are noise.
        static_frames: Frames without motion after which a text is static.
        min_displacement: Pixels that a text must move in one step to count as moving.
        motion_noise: The appearance change that resampling and blur cause in moving text.
    """

    min_similarity: float = 0.5
    ambiguous_similarity: float = 0.3
    recovery_similarity: float = 0.7
    similarity_tolerance: float = 0.02
    static_frames: int = 4
    min_displacement: float = 0.15
    motion_noise: float = 0.1

    def initialize(
        self, pyramid: FramePyramid, polygon: np.ndarray, previous: MotionState | None = None
    ) -> TemplateState:
        template = Template(pyramid, polygon)
        # New text is static as soon as one step shows no motion.
        count, velocity, changes = self.static_frames - 1, np.zeros((2, 3)), (0.0, 0.0)
        if isinstance(previous, TemplateState):
            count, velocity = previous.static_count, previous.velocity
            changes = previous.recent_changes
        return TemplateState(
            polygon,
            is_located=True,
            is_static=count >= self.static_frames,
            similarity=1.0,
            drift=0.0,
            quality=_compute_quality(template, template.origin, polygon),
            template=template,
            alignment=template.origin,
            velocity=velocity,
            recent_changes=changes,
            static_count=count,
            min_similarity=self.min_similarity,
        )

    def predict(
        self, states: Sequence[MotionState], source: FramePyramid, target: FramePyramid
    ) -> list[MotionState]:
        interval = target.timestamp.start - source.timestamp.start
        is_cut = (target if interval > 0 else source).starts_shot
        priors = {
            state: state.template.match(target, state.predict_pose(0 if is_cut else interval))
            for state in cast(Sequence[TemplateState], states)
            if not (state.is_static and state.template.is_unchanged(target, state.alignment))
        }
        # Only an overlay outlasts a cut, and static text that is lost can only return in place.
        movable = [one for one in priors if not is_cut and (one.is_visible or not one.is_static)]
        guesses = self._follow_flow({state: priors[state] for state in movable}, source, target)
        get_camera_motion = cache(partial(estimate_camera_motion, source, target))
        predicted: dict[MotionState, MotionState] = {}
        for state, prior in priors.items():
            best = prior
            if state in guesses:
                best = self._align(state, prior, guesses[state], target, get_camera_motion)
            predicted[state] = self._advance(state, prior, best, interval, target.size)
        unchanged = (one for one in states if one.change and one not in predicted)
        predicted |= {state: replace(state, change=0.0) for state in unchanged}
        return [predicted.get(state, state) for state in states]

    def mark_missed(self, state: MotionState) -> MotionState:
        assert isinstance(state, TemplateState)
        # What is there now resembles the text, so only a better match can be the text again.
        min_similarity = max(self.recovery_similarity, (1 + state.similarity) / 2)
        return replace(
            state,
            is_visible=False,
            is_located=False,
            is_ambiguous=state.similarity > self.ambiguous_similarity,
            min_similarity=min_similarity,
        )

    def _follow_flow(
        self, priors: dict[TemplateState, Alignment], source: FramePyramid, target: FramePyramid
    ) -> dict[TemplateState, Alignment]:
        """Return the priors, shifted by the optical flow where they have lost similarity."""
        guesses = dict(priors)
        moved = [
            state
            for state, prior in priors.items()
            if state.is_visible and prior.similarity < state.similarity - self.similarity_tolerance
        ]
        if not moved:
            return guesses
        points = np.array([one.template.get_anchors(one.alignment.pose) for one in moved])
        predicted = np.array([one.template.get_anchors(priors[one].pose) for one in moved])
        errors = points + compute_sparse_flow(source, target, points) - predicted  # (N, 3, 2)
        medians = np.nan_to_num(np.sort(errors, axis=1)[:, 1])  # NaN sorts last.
        for state, median in zip(moved, medians):
            shifted = state.template.match(target, translate_pose(priors[state].pose, median))
            guesses[state] = _select_best(priors[state], shifted)
        return guesses

    def _align(
        self,
        state: TemplateState,
        prior: Alignment,
        guess: Alignment,
        target: FramePyramid,
        get_camera_motion: Callable[[], np.ndarray],
    ) -> Alignment:
        """Return the best alignment, trying more costly pose estimates only while it is poor."""
        if prior.similarity > 1 - self.similarity_tolerance:
            return prior
        template = state.template
        best = self._refine(template, target, guess) if state.is_visible else guess
        if best.similarity < self.recovery_similarity:
            # Where text is occluded, its own flow is that of the occluder.
            carried = template.match(
                target, compose_affine(get_camera_motion(), state.alignment.pose)
            )
            best = _select_best(best, self._refine(template, target, carried))
            if state.is_visible and best.similarity < self.min_similarity:
                searched = template.match(target, template.search(target, prior.pose))
                searched = self._refine(template, target, searched)
                best = searched if searched.similarity > self.recovery_similarity else best
            best = best if best.similarity >= state.min_similarity else carried
        if not state.is_static:
            return best
        # Other text that replaces this one also matches a little better when it is shifted.
        min_similarity = max(prior.similarity + self.similarity_tolerance, self.recovery_similarity)
        return best if best.similarity > min_similarity else prior

    def _refine(self, template: Template, target: FramePyramid, alignment: Alignment) -> Alignment:
        while True:
            previous, alignment = alignment, template.refine(target, alignment)
            if alignment.similarity < previous.similarity + self.similarity_tolerance:
                return alignment

    def _advance(
        self,
        state: TemplateState,
        prior: Alignment,
        alignment: Alignment,
        interval: float,
        frame_size: tuple[int, int],
    ) -> TemplateState:
        polygon = state.template.get_polygon(alignment.pose)
        displacement = cv2.norm(polygon, state.polygon, cv2.NORM_INF)
        has_moved = displacement > self.min_displacement
        static_count = 0 if has_moved else state.static_count + 1
        x, y = (polygon.sum(axis=0) / len(polygon)).tolist()
        is_inside = 0 <= x <= frame_size[0] and 0 <= y <= frame_size[1]
        is_visible = bool(is_inside and alignment.similarity >= state.min_similarity)
        # A centred line that gains a word jumps, whereas physical motion starts slowly.
        has_jumped = state.is_static and has_moved and displacement > get_thickness(polygon) / 2
        distances = (prior if has_jumped else alignment).distances
        change = cv2.norm(distances, state.alignment.distances, cv2.NORM_INF)
        # Blur and occluders change moving text in many frames, and a new character in one.
        noise = 2 * max(*state.recent_changes, self.motion_noise) if has_moved else 0.0
        if has_moved and change > noise:  # A character that crosses the border has not changed.
            is_inside_now, was_inside = (
                state.template.find_windows_inside(one.pose, frame_size)
                for one in (alignment, state.alignment)
            )
            changes = np.abs(distances - state.alignment.distances)
            change = float(changes.max(where=is_inside_now & was_inside, initial=0))
        velocity = np.zeros((2, 3))
        if has_moved and not has_jumped and interval:
            inverse = cv2.invertAffineTransform(state.alignment.pose)
            velocity = compose_affine(alignment.pose - state.alignment.pose, inverse) / interval
        min_similarity = max(state.min_similarity, self.recovery_similarity)
        return replace(
            state,
            polygon=polygon,
            is_visible=is_visible,
            is_located=is_visible,
            is_ambiguous=not is_visible and alignment.similarity > self.ambiguous_similarity,
            is_static=static_count >= self.static_frames or has_jumped,
            similarity=alignment.similarity,
            drift=1 - alignment.similarity if has_moved else float(alignment.distances.max()),
            change=change - noise if is_visible or state.is_visible else 0.0,
            recent_changes=(state.recent_changes[1], change),
            quality=_compute_quality(state.template, alignment, polygon),
            alignment=alignment,
            velocity=velocity,
            static_count=static_count,
            min_similarity=self.min_similarity if is_visible else min_similarity,
        )


def _select_best(*alignments: Alignment) -> Alignment:
    return max(alignments, key=lambda alignment: alignment.similarity)


def _compute_quality(template: Template, alignment: Alignment, polygon: np.ndarray) -> float:
    """A recognizer gains nothing from text that is higher than its input."""
    return min(get_thickness(polygon), 2 * TEXT_HEIGHT) * template.sharpness * alignment.contrast
