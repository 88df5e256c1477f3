"""A backbone, a temporal loss and a tracker, outside vtspot."""

from itertools import pairwise

import torch
import torch.nn.functional as F

from vtspot.models.backbones import NanoBackbone
from vtspot.models.losses import TemporalTrackingLoss
from vtspot.registry import MODELS, SPOTTERS
from vtspot.structures import Span, Track
from vtspot.tracking import Tracker


@MODELS.register_module()
class ScaledBackbone(NanoBackbone):
    """Multiplies each map by a learned factor."""

    def __init__(self, channels, **options):
        super().__init__(channels, **options)
        self.scales = torch.nn.Parameter(torch.ones(len(channels)))

    def forward(self, images):
        return [scale * level for scale, level in zip(self.scales, super().forward(images))]


@MODELS.register_module()
class QueryConsistencyLoss(TemporalTrackingLoss):
    """Adds the cosine distance between a track's query embeddings in consecutive frames."""

    def forward(self, frames, box_loss):
        total = frames[0].state.outputs.new_zeros(())
        for before, after in pairwise(frames):
            is_same = (before.track_ids[:, None] == after.track_ids) & (after.track_ids >= 0)
            rows, columns = is_same.nonzero().T
            embeddings = before.state.outputs[rows], after.state.outputs[columns]
            total += (1 - F.cosine_similarity(*embeddings)).sum()
        return super().forward(frames, box_loss) | {"loss_consistency": total}


@SPOTTERS.register_module()
class SameTextTracker(Tracker):
    """Makes one track of all detections with the same text."""

    def reset(self):
        super().reset()
        self.tracks = {}

    def update(self, frame):
        instances = self.spotter.spot_image(frame.image, self.level)
        for text, polygon in dict(zip(instances.texts, instances.polygons)).items():
            track = self.tracks.setdefault(text, Track(len(self.tracks) + 1, text))
            track.extend(Span(frame.index, frame.index, polygon, frame.start, frame.end))
        return []

    def finish(self):
        return list(self.tracks.values())
