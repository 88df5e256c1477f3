"""The propagation of TransDETR's text queries from one frame to the next."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor, nn

from vtspot.models.ops.device import copy_to_device
from vtspot.registry import MODELS

from .sizes import LayerSizes
from .weight_init import init_transformer_weights


@dataclass
class QueryState:
    """The state of T queries after a frame. Index it to select those to propagate.

    Attributes:
        queries: (T, 2C) the position half and the content half that entered the decoder.
        outputs: (T, C) the decoder's output embeddings.
        references: (T, K) each query's next reference point or box, in the decoder's own format.
        ages: (T, 1) how many frames each query had been propagated before this one.
        bank: (T, slots * C) stored outputs, oldest first; no slots without a memory bank.
    """

    queries: Tensor
    outputs: Tensor
    references: Tensor
    ages: Tensor
    bank: Tensor

    @classmethod
    def from_queries(cls, queries: Tensor, references: Tensor, bank_slots: int) -> QueryState:
        """Return the initial state of queries."""
        outputs = torch.zeros_like(queries.chunk(2, dim=1)[0])
        bank = outputs.repeat(1, bank_slots) if bank_slots else outputs[:, :0]
        return cls(queries, outputs, references, outputs[:, :1], bank)

    def get_tensors(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(self)]

    def __getitem__(self, indices: Tensor | np.ndarray) -> QueryState:
        indices = copy_to_device(indices, self.queries.device)
        return QueryState(*(tensor[indices] for tensor in self.get_tensors()))

    def concatenate(self, other: QueryState) -> QueryState:
        return QueryState(*map(torch.cat, zip(self.get_tensors(), other.get_tensors())))


@MODELS.register_module()
class QueryInteraction(nn.Module):
    """Lets the tracks attend to each other, and makes their next queries from their outputs."""

    def __init__(self, sizes: LayerSizes) -> None:
        super().__init__()
        self.self_attn = sizes.build_attention()
        self.ffn, self.position_ffn, self.content_ffn = (sizes.build_ffn() for _ in range(3))
        self.norms = sizes.build_norms(4)
        init_transformer_weights(self)

    def forward(self, queries: Tensor, outputs: Tensor) -> Tensor:
        """Return queries (T, 2C), updated by outputs (T, C)."""
        position, content = queries[None].chunk(2, dim=2)
        mixed = self.norms[0](self.self_attn(outputs[None], query_pos=position, key_pos=position))
        mixed = self.norms[1](self.ffn(mixed))
        position = self.norms[2](self.position_ffn(mixed, identity=position))
        content = self.norms[3](self.content_ffn(mixed, identity=content))
        return torch.cat([position, content], dim=2)[0]


@MODELS.register_module()
class MemoryBank(nn.Module):
    """Lets each track attend to its own past outputs.

    Args:
        sizes: Those of the model's layers.
        slots: How many outputs a track keeps.
        period: At inference a track stores its first output, and then one in every `period`.
            In training, where clips skip frames anyway, it stores each.
    """

    def __init__(self, sizes: LayerSizes, slots: int = 4, period: int = 4) -> None:
        super().__init__()
        self.slots, self.period = slots, period
        self.attention = sizes.build_attention()
        self.ffn = sizes.build_ffn()
        self.norms = sizes.build_norms(2)
        self.store = nn.Linear(sizes.embed_dims, sizes.embed_dims)
        init_transformer_weights(self)

    def forward(self, state: QueryState) -> tuple[Tensor, Tensor]:
        """Return the outputs (T, C) after attention to the bank, and the bank's new content."""
        period = 1 if self.training else self.period
        width = self.store.out_features
        stored = torch.ceil(state.ages / period)
        # Leave one slot of an empty bank unmasked: a fully masked softmax is NaN.
        unused = torch.arange(self.slots, 0, -1, device=stored.device) > stored.clamp(min=1)
        past = state.bank.reshape(-1, self.slots, width)
        attended = self.attention(state.outputs[:, None], past, key_padding_mask=unused)[:, 0]
        attended = self.norms[1](self.ffn(self.norms[0](attended)))
        outputs = torch.where(stored > 0, attended, state.outputs)
        shifted = torch.cat([state.bank[:, width:], self.store(outputs)], dim=1)
        return outputs, torch.where(stored * period == state.ages, shifted, state.bank)
