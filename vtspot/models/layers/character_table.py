"""Weights with a row for each class of an alphabet, stored with each row's code point."""

from typing import Any

import torch
from torch import Tensor, nn

from vtspot.errors import UsageError
from vtspot.ocr.alphabet import Alphabet

UNKNOWN_AND_BLANK = [-1, -2]


class CharacterTable(nn.Linear):
    """A classifier over an alphabet, or by its `weight` an embedding of one."""

    def __init__(self, width: int, alphabet: Alphabet, bias: bool = True) -> None:
        codes = [*map(ord, alphabet.characters), *UNKNOWN_AND_BLANK]
        super().__init__(width, len(codes), bias)
        self.register_buffer("codes", torch.tensor(codes))

    def adapt_state_dict(self, weights: dict[str, Tensor], prefix: str) -> list[str]:
        """Reorder a checkpoint's rows to this alphabet, and return lines for the log."""
        saved, codes = weights.get(f"{prefix}codes"), self.codes.cpu()
        if saved is None or torch.equal(saved.cpu(), codes):
            return []
        rows, saved_rows = (codes[:, None] == saved.cpu()).nonzero().T
        weights[f"{prefix}codes"] = codes
        for name, parameter in self.named_parameters(prefix.rstrip(".")):
            if weights[name].shape[1:] == parameter.shape[1:]:
                merged = parameter.detach().cpu().clone()
                merged[rows] = weights[name][saved_rows].to(merged)
                weights[name] = merged
        new_count = len(codes) - len(rows)
        return [f"{prefix}*: kept {len(rows)} classes, and initialized {new_count} new ones"]

    def _load_from_state_dict(self, weights: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        # Another alphabet of the same size would load silently, and decode wrong characters.
        key, codes = f"{prefix}codes", self.codes.tolist()
        saved = weights[key].tolist() if key in weights else codes
        if saved != codes:
            index = next(i for i, pair in enumerate(zip(saved, codes)) if pair[0] != pair[1])
            raise UsageError(
                f"{key}: the checkpoint's alphabet has {len(saved)} classes, and that of "
                f"dict_file has {len(codes)}; first difference at index {index}"
            )
        super()._load_from_state_dict(weights, prefix, *rest)
