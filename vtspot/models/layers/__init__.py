"""The layers of the transformers."""

from .encoder import Memory, MultiScaleEncoder
from .temporal import MemoryBank, QueryInteraction, QueryState

__all__ = ["Memory", "MemoryBank", "MultiScaleEncoder", "QueryInteraction", "QueryState"]
