"""Counts that add up over images or videos, and the precision and recall that they give."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Self

from vtspot.errors import UsageError

#: An overlap of exactly 0.5 is common with integer coordinates; rounding must not decide it.
OVER_HALF, AT_LEAST_HALF = 0.5 + 1e-9, 0.5 - 1e-9


def safe_divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def check_choice(parameter: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{parameter} must be {' or '.join(choices)}, not {value}")


@dataclass
class Counts:
    """The numbers of ground-truth and predicted instances outside "don't care", and of matches."""

    truths: int = 0
    predictions: int = 0
    matches: int = 0

    def __add__(self, other: Self) -> Self:
        names = (field.name for field in fields(self))
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))

    def summary(self) -> dict[str, float]:
        return {
            "precision": safe_divide(self.matches, self.predictions),
            "recall": safe_divide(self.matches, self.truths),
            "f": safe_divide(2 * self.matches, self.truths + self.predictions),
            "truths": self.truths,
            "predictions": self.predictions,
            "matches": self.matches,
        }
