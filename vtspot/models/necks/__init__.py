"""Necks: from a backbone's maps to the encoder's levels."""

from .channel_mapper import BiasedChannelMapper

__all__ = ["BiasedChannelMapper"]
