"""A scheduler that also finds text that is shown for a single frame."""

from collections.abc import Sequence
from dataclasses import replace

from vtspot.ocr import InferenceRequest
from vtspot.registry import SPOTTERS

from .changes import CHROMA_PLANES, LUMA_PLANES, find_new_strokes
from .pyramid import FramePyramid
from .scheduler import AdaptiveScheduler
from .tracklet import Tracklet


@SPOTTERS.register_module()
class FlashScheduler(AdaptiveScheduler):
    """Also detects around new strokes in the frames between two checks, `shortest` seconds apart.

    A `shortest` of 0 is no substitute: it would miss gradual changes, and spend a tracklet's
    `max_queries` on consecutive frames.
    """

    def reset(self) -> None:
        super().reset()
        self._previous: FramePyramid | None = None

    def plan_inference(
        self, tracklets: Sequence[Tracklet], pyramid: FramePyramid
    ) -> InferenceRequest:
        request = super().plan_inference(tracklets, pyramid)
        previous, self._previous = self._previous, pyramid
        if previous is None or self._last_checked is pyramid:
            return request
        explained = [one.polygon for one in tracklets if one.motion.drift < self.max_drift]
        planes = LUMA_PLANES + CHROMA_PLANES if self.use_chroma else LUMA_PLANES
        regions = find_new_strokes(previous, pyramid, explained, planes)
        return replace(request, regions=[*request.regions, *regions])
