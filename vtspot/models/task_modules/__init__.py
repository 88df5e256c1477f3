"""Matching costs, and the sampling of track queries in training."""

from .match_costs import AngleCost, PointFocalCost, PointL1Cost
from .track_sampler import TrackSampler

__all__ = ["AngleCost", "PointFocalCost", "PointL1Cost", "TrackSampler"]
